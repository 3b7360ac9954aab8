include_HEADERS += include/ctftrace.h
pkginclude_HEADERS += include/ctftrace/control.h include/ctftrace/declaration.h \
  include/ctftrace/dynamic.h include/ctftrace/inline.h

detaildir = $(pkgincludedir)/detail
detail_HEADERS = \
  include/ctftrace/detail/cursor.h \
  include/ctftrace/detail/declare.h \
  include/ctftrace/detail/declared.h \
  include/ctftrace/detail/each.h \
  include/ctftrace/detail/expand.h \
  include/ctftrace/detail/fields.h \
  include/ctftrace/detail/format.h \
  include/ctftrace/detail/guard.h \
  include/ctftrace/detail/kinds.h \
  include/ctftrace/detail/labels.h \
  include/ctftrace/detail/language.h \
  include/ctftrace/detail/level.h \
  include/ctftrace/detail/log.h \
  include/ctftrace/detail/record.h \
  include/ctftrace/detail/serializer.h \
  include/ctftrace/detail/shapes.h \
  include/ctftrace/detail/short_names.h \
  include/ctftrace/detail/spans.h \
  include/ctftrace/detail/stream.h \
  include/ctftrace/detail/text.h \
  include/ctftrace/detail/types.h

dist_man_MANS += include/man/TRACE_EVENT.3 include/man/TRACE_SCOPE.3 include/man/TRACE_STRUCT.3 \
  include/man/TRACE_LOG.3 include/man/ctftrace_declare.3
