bin_PROGRAMS += tools/ctftrace
tools_ctftrace_SOURCES =
tools_ctftrace_CPPFLAGS = $(AM_CPPFLAGS) $(DW_CFLAGS) $(URCU_CFLAGS) $(UUID_CFLAGS) \
  $(SQLITE_CFLAGS)
tools_ctftrace_LDADD = libctfread/libreader.la libctftrace/libdrain.la common/libpreloadable.la \
  common/libcommon.la common/libformat.la $(URCU_LIBS) $(UUID_LIBS) $(DW_LIBS) $(DEMANGLE_LIBS) \
  $(SQLITE_LIBS)

dist_man_MANS += tools/man/ctftrace.1 tools/man/ctftrace.7 tools/man/ctftrace-check.1 \
  tools/man/ctftrace-diff.1 \
  tools/man/ctftrace-convert.1 tools/man/ctftrace-export.1 tools/man/ctftrace-info.1 \
  tools/man/ctftrace-list.1 tools/man/ctftrace-print.1 tools/man/ctftrace-ps.1 \
  tools/man/ctftrace-receive.1 tools/man/ctftrace-record.1 tools/man/ctftrace-recover.1 \
  tools/man/ctftrace-report.1 tools/man/ctftrace-top.1 tools/man/ctftrace-query.1

include tools/commands/local.mk
include tools/query/local.mk
include tools/watch/local.mk
include tools/pass/local.mk
include tools/diff/local.mk
include tools/page/local.mk
include tools/output/local.mk
include tools/analysis/local.mk
include tools/input/local.mk
include tools/symbols/local.mk
include tools/control/local.mk
include tools/net/local.mk
include tools/rewrite/local.mk
include tools/pack/local.mk
include tools/util/local.mk
