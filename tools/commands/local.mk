tools_ctftrace_SOURCES += \
  tools/commands/check.c \
  tools/commands/command.h \
  tools/commands/convert.c \
  tools/commands/diff.c \
  tools/commands/enable.c \
  tools/commands/export.c \
  tools/commands/info.c \
  tools/commands/list.c \
  tools/commands/main.c \
  tools/commands/print.c \
  tools/commands/ps.c \
  tools/commands/query.c \
  tools/commands/receive.c \
  tools/commands/record.c \
  tools/commands/recover.c \
  tools/commands/report.c \
  tools/commands/rows_flag.c tools/commands/rows_flag.h \
  tools/commands/snapshot.c \
  tools/commands/top.c
