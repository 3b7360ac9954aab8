
# What `record` and `receive` share with `convert`.
noinst_LTLIBRARIES += tools/convert/libpack.la
tools_convert_libpack_la_SOURCES = \
  tools/convert/compress.c tools/convert/compress.h \
  tools/convert/files.c tools/convert/files.h \
  tools/convert/pack.c tools/convert/pack.h
