bin_PROGRAMS += tools/ctftrace
tools_ctftrace_SOURCES = tools/main.c tools/command.h
tools_ctftrace_LDADD =
dist_man_MANS += tools/man/ctftrace.1 tools/man/ctftrace.7

# Each group of commands is a convenience library, so that unit tests can link it too.
include tools/read/local.mk
include tools/trace/local.mk
include tools/report/local.mk
include tools/convert/local.mk
include tools/net/local.mk
include tools/cli/local.mk
