tools_ctftrace_SOURCES += \
  tools/cli/escape.c \
  tools/cli/filter.c tools/cli/filter.h \
  tools/cli/flags.c tools/cli/flags.h \
  tools/cli/message.c tools/cli/message.h \
  tools/cli/moment.c tools/cli/moment.h \
  tools/cli/number.c \
  tools/cli/output.c tools/cli/output.h \
  tools/cli/progress.c tools/cli/progress.h \
  tools/cli/source.c tools/cli/source.h \
  tools/cli/value.c tools/cli/value.h
