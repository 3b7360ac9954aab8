tools_ctftrace_SOURCES += \
  tools/trace/amounts.h \
  tools/trace/catalog_of.c tools/trace/catalog_of.h \
  tools/trace/enable.c \
  tools/trace/list.c \
  tools/trace/list_files.c tools/trace/list_files.h \
  tools/trace/list_search.c tools/trace/list_search.h \
  tools/trace/orphans.c tools/trace/orphans.h \
  tools/trace/ps.c \
  tools/trace/snapshot.c \
  tools/trace/target.c tools/trace/target.h \
  tools/trace/record/child.c tools/trace/record/child.h \
  tools/trace/record/program.c tools/trace/record/program.h \
  tools/trace/record/record.c \
  tools/trace/record/summary.c tools/trace/record/summary.h \
  tools/trace/record/tree.c tools/trace/record/tree.h \
  tools/trace/recover/image.c tools/trace/recover/image.h \
  tools/trace/recover/recover.c \
  tools/trace/recover/repair.c tools/trace/recover/repair.h

dist_man_MANS += tools/trace/man/ctftrace-record.1 tools/trace/man/ctftrace-recover.1 \
  tools/trace/man/ctftrace-ps.1 tools/trace/man/ctftrace-list.1
