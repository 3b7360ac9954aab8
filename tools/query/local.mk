tools_ctftrace_SOURCES += \
  tools/query/catalog.c tools/query/catalog.h \
  tools/query/datum.c tools/query/datum.h \
  tools/query/derived.c tools/query/derived.h \
  tools/query/large.c tools/query/large.h \
  tools/query/percentile.c tools/query/percentile.h \
  tools/query/query.c tools/query/query.h \
  tools/query/results.c tools/query/results.h \
  tools/query/scan.c tools/query/scan.h \
  tools/query/spool.c tools/query/spool.h \
  tools/query/table_files.c tools/query/table_files.h \
  tools/query/virtual.c tools/query/virtual.h
