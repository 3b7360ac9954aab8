# Symbols are a library of their own, because `print` uses them too.
noinst_LTLIBRARIES += tools/report/libsymbols.la
tools_report_libsymbols_la_SOURCES = tools/report/symbols.h \
  tools/report/store/catalog.c tools/report/store/catalog.h \
  tools/report/store/map.c tools/report/store/map.h \
  tools/report/symbols/binary.c tools/report/symbols/binary.h \
  tools/report/symbols/locate.c tools/report/symbols/locate.h \
  tools/report/symbols/symbols.c
tools_report_libsymbols_la_CPPFLAGS = $(AM_CPPFLAGS) $(DW_CFLAGS)
tools_report_libsymbols_la_LIBADD = $(DW_LIBS) $(DEMANGLE_LIBS)

tools_ctftrace_LDADD += tools/report/libsymbols.la
