noinst_LTLIBRARIES += tools/cli/libcli.la
tools_cli_libcli_la_SOURCES = \
  tools/cli/escape.c \
  tools/cli/filter.c tools/cli/filter.h \
  tools/cli/flags.c tools/cli/flags.h \
  tools/cli/message.c tools/cli/message.h \
  tools/cli/moment.c tools/cli/moment.h \
  tools/cli/number.c \
  tools/cli/output.c tools/cli/output.h \
  tools/cli/progress.c tools/cli/progress.h \
  tools/cli/source.c tools/cli/source.h \
  tools/cli/value.c tools/cli/value.h

# What a unit test of a command needs too.
CLI_LIBS = tools/cli/libcli.la libctfread/libreader.la libctftrace/libbase.la
tools_ctftrace_LDADD += $(CLI_LIBS)
