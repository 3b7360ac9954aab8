tools_ctftrace_SOURCES += \
  tools/read/check.c \
  tools/read/formats.c \
  tools/read/info.c \
  tools/read/layout.c \
  tools/read/print.c \
  tools/read/printer.h \
  tools/read/summary.c tools/read/summary.h

dist_man_MANS += tools/read/man/ctftrace-check.1 tools/read/man/ctftrace-info.1 \
  tools/read/man/ctftrace-print.1
