noinst_LTLIBRARIES += libctfread/codec/libcodec.la
libctfread_codec_libcodec_la_SOURCES = \
  libctfread/codec/expand.c libctfread/codec/expand.h \
  libctfread/codec/scheme.c libctfread/codec/scheme.h \
  libctfread/codec/unpack.c libctfread/codec/unpack.h
libctfread_codec_libcodec_la_LIBADD = $(CODEC_LIBS)
