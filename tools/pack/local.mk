tools_ctftrace_SOURCES += \
  tools/pack/compress.c tools/pack/compress.h \
  tools/pack/drained.c tools/pack/drained.h \
  tools/pack/key.c tools/pack/key.h \
  tools/pack/pack.c tools/pack/pack.h
