tools_ctftrace_SOURCES += \
  tools/input/filter.c tools/input/filter.h \
  tools/input/moment.c tools/input/moment.h \
  tools/input/source.c tools/input/source.h
