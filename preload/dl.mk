DL_SOURCES = preload/dl.c
