tools_ctftrace_SOURCES += \
  tools/convert/compress.c tools/convert/compress.h \
  tools/convert/convert.c \
  tools/convert/copy.c \
  tools/convert/encode.c tools/convert/encode.h \
  tools/convert/files.c tools/convert/files.h \
  tools/convert/job.c tools/convert/job.h \
  tools/convert/json.c \
  tools/convert/lower.c \
  tools/convert/merge.c \
  tools/convert/metadata.c \
  tools/convert/pack.c tools/convert/pack.h \
  tools/convert/schema.c tools/convert/schema.h \
  tools/convert/shape.c tools/convert/shape.h \
  tools/convert/spelling.c tools/convert/spelling.h \
  tools/convert/staging.c tools/convert/staging.h \
  tools/convert/stream.c tools/convert/stream.h \
  tools/convert/tsdl.c

dist_man_MANS += tools/convert/man/ctftrace-convert.1
