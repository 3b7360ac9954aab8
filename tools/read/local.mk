tools_ctftrace_SOURCES += \
  tools/read/check.c \
  tools/read/formats.c \
  tools/read/info.c \
  tools/read/layout.c \
  tools/read/print.c \
  tools/read/printer.h \
  tools/read/summary.c tools/read/summary.h
