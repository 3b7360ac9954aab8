LIST_SOURCES = tools/trace/list.c tools/trace/list_files.c tools/trace/list_files.h \
  tools/trace/list_search.c tools/trace/list_search.h
dist_man_MANS += tools/trace/man/ctftrace-list.1
