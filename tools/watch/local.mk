tools_ctftrace_SOURCES += tools/watch/watch.c tools/watch/watch.h
