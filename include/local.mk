include_HEADERS += include/ctftrace.h
pkginclude_HEADERS += include/ctftrace/control.h include/ctftrace/cursor.h \
  include/ctftrace/declaration.h include/ctftrace/dynamic.h include/ctftrace/each.h \
  include/ctftrace/expand.h include/ctftrace/fields.h include/ctftrace/inline.h \
  include/ctftrace/kinds.h include/ctftrace/labels.h include/ctftrace/language.h \
  include/ctftrace/quick.h include/ctftrace/shapes.h include/ctftrace/text.h

dist_man_MANS += include/man/TRACE_EVENT.3 include/man/TRACE_SCOPE.3 include/man/TRACE_STRUCT.3 \
  include/man/ctftrace_declare.3
