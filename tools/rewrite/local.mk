tools_ctftrace_SOURCES += \
  tools/rewrite/convert.c tools/rewrite/convert.h \
  tools/rewrite/copy.c \
  tools/rewrite/ctf2.c \
  tools/rewrite/encode.c tools/rewrite/encode.h \
  tools/rewrite/environment.c tools/rewrite/environment.h \
  tools/rewrite/headers.c tools/rewrite/headers.h \
  tools/rewrite/job.c tools/rewrite/job.h \
  tools/rewrite/lower.c \
  tools/rewrite/merge.c \
  tools/rewrite/repair.c tools/rewrite/repair.h \
  tools/rewrite/schema.c tools/rewrite/schema.h \
  tools/rewrite/shape.c tools/rewrite/shape.h \
  tools/rewrite/staging.c tools/rewrite/staging.h \
  tools/rewrite/stream.c tools/rewrite/stream.h \
  tools/rewrite/tsdl.c \
  tools/rewrite/tsdl_names.c tools/rewrite/tsdl_names.h
