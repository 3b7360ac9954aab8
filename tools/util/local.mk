tools_ctftrace_SOURCES += \
  tools/util/amounts.h \
  tools/util/character.c tools/util/character.h \
  tools/util/dict.c tools/util/dict.h \
  tools/util/escape.c \
  tools/util/files.c tools/util/files.h \
  tools/util/flags.c tools/util/flags.h \
  tools/util/gaps.c tools/util/gaps.h \
  tools/util/json.c tools/util/json.h \
  tools/util/kept_fields.c tools/util/kept_fields.h \
  tools/util/log_line.c tools/util/log_line.h \
  tools/util/map.c tools/util/map.h \
  tools/util/message.c tools/util/message.h \
  tools/util/now.h \
  tools/util/number.c \
  tools/util/order.h \
  tools/util/output.c tools/util/output.h \
  tools/util/progress.c tools/util/progress.h \
  tools/util/screen.c tools/util/screen.h \
  tools/util/selection.c tools/util/selection.h \
  tools/util/trace_values.h
