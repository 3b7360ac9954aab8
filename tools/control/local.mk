tools_ctftrace_SOURCES += \
  tools/control/catalog_of.c tools/control/catalog_of.h \
  tools/control/child.c tools/control/child.h \
  tools/control/control.h \
  tools/control/enable.c \
  tools/control/image.c tools/control/image.h \
  tools/control/list.c \
  tools/control/list_files.c tools/control/list_files.h \
  tools/control/list_search.c tools/control/list_search.h \
  tools/control/orphans.c tools/control/orphans.h \
  tools/control/program.c tools/control/program.h \
  tools/control/ps.c \
  tools/control/record.c \
  tools/control/recover.c \
  tools/control/snapshot.c \
  tools/control/summary.c tools/control/summary.h \
  tools/control/target.c tools/control/target.h \
  tools/control/tree.c tools/control/tree.h
