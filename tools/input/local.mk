tools_ctftrace_SOURCES += \
  tools/input/call_picker.c tools/input/call_picker.h \
  tools/input/calls.c tools/input/calls.h \
  tools/input/fields.c tools/input/fields.h \
  tools/input/filter.c tools/input/filter.h \
  tools/input/machines.c tools/input/machines.h \
  tools/input/moment.c tools/input/moment.h \
  tools/input/pairs.c tools/input/pairs.h \
  tools/input/source.c tools/input/source.h \
  tools/input/verdicts.c tools/input/verdicts.h
