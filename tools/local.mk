bin_PROGRAMS += tools/ctftrace
tools_ctftrace_SOURCES = tools/main.c tools/command.h
tools_ctftrace_CPPFLAGS = $(AM_CPPFLAGS) $(DW_CFLAGS)
tools_ctftrace_LDADD = libctfread/libreader.la libctftrace/libdrain.la libctftrace/libbase.la \
  $(DW_LIBS) $(DEMANGLE_LIBS)
dist_man_MANS += tools/man/ctftrace.1 tools/man/ctftrace.7

include tools/read/local.mk
include tools/trace/local.mk
include tools/report/local.mk
include tools/convert/local.mk
include tools/net/local.mk
include tools/cli/local.mk
