# The command links this too, since rewriting a trace needs the model, which is not exported.
noinst_LTLIBRARIES += libctfread/libreader.la
libctfread_libreader_la_SOURCES = \
  libctfread/ctfread.c \
  libctfread/describe.c \
  libctfread/inside.c libctfread/inside.h \
  libctfread/salvage.c libctfread/salvage.h \
  libctfread/codec/expand.c libctfread/codec/expand.h \
  libctfread/codec/scheme.c libctfread/codec/scheme.h \
  libctfread/codec/unpack.c libctfread/codec/unpack.h \
  libctfread/decode/decoder.c libctfread/decode/decoder.h \
  libctfread/decode/number.c libctfread/decode/number.h \
  libctfread/decode/plan.c libctfread/decode/plan.h \
  libctfread/decode/runs.c libctfread/decode/runs.h \
  libctfread/decode/short_header.c \
  libctfread/decode/value.c \
  libctfread/json/field_class.c \
  libctfread/json/fragments.c \
  libctfread/json/parser.h \
  libctfread/json/property.c \
  libctfread/metadata/load.c libctfread/metadata/load.h \
  libctfread/model/builder.c libctfread/model/builder.h \
  libctfread/model/declared.c \
  libctfread/model/finish.c \
  libctfread/model/model.c libctfread/model/model.h \
  libctfread/model/names.c libctfread/model/names.h \
  libctfread/model/pool.c libctfread/model/pool.h \
  libctfread/model/resolve.c \
  libctfread/stream/chain.c \
  libctfread/stream/copies.c \
  libctfread/stream/cursor.h \
  libctfread/stream/discover.c libctfread/stream/discover.h \
  libctfread/stream/events.c \
  libctfread/stream/head.c libctfread/stream/head.h \
  libctfread/stream/kept.c \
  libctfread/stream/ledger.c \
  libctfread/stream/losses.c \
  libctfread/stream/packets.c \
  libctfread/stream/processes.c libctfread/stream/processes.h \
  libctfread/stream/quick.h \
  libctfread/stream/ranges.c libctfread/stream/ranges.h \
  libctfread/stream/reader.c libctfread/stream/reader.h \
  libctfread/stream/runs.c \
  libctfread/stream/scout.c \
  libctfread/stream/seek.c \
  libctfread/stream/time_scale.c libctfread/stream/time_scale.h \
  libctfread/stream/trace.c \
  libctfread/stream/window.c libctfread/stream/window.h \
  libctfread/tsdl/attributes.c \
  libctfread/tsdl/blocks.c \
  libctfread/tsdl/compounds.c \
  libctfread/tsdl/declarations.c \
  libctfread/tsdl/lexer.c libctfread/tsdl/lexer.h \
  libctfread/tsdl/parser.h \
  libctfread/tsdl/proposal.c \
  libctfread/tsdl/roles.c \
  libctfread/tsdl/scalars.c \
  libctfread/tsdl/tsdl.c
libctfread_libreader_la_CPPFLAGS = $(AM_CPPFLAGS) $(JSON_CFLAGS)
libctfread_libreader_la_CFLAGS = $(AM_CFLAGS) -fno-semantic-interposition
libctfread_libreader_la_LIBADD = $(CODEC_LIBS) $(JSON_LIBS) -lm

lib_LTLIBRARIES += libctfread/libctfread.la
libctfread_libctfread_la_SOURCES =
libctfread_libctfread_la_LIBADD = libctfread/libreader.la
libctfread_libctfread_la_LDFLAGS = -version-info 2:0:1 -no-undefined \
  -Wl,--version-script=$(top_srcdir)/libctfread/libctfread.sym
EXTRA_libctfread_libctfread_la_DEPENDENCIES = libctfread/libctfread.sym

include_HEADERS += include/ctfread.h
pkgconfig_DATA += libctfread/ctfread.pc
EXTRA_DIST += libctfread/libctfread.sym

check_PROGRAMS += libctfread/example/sum_field
libctfread_example_sum_field_LDADD = libctfread/libctfread.la

dist_man_MANS += libctfread/man/ctfread.3 libctfread/man/ctfread_field.3 \
  libctfread/man/ctfread_trace_at.3 libctfread/man/ctfread_class_kind.3 \
  libctfread/man/ctfread_class_type.3
