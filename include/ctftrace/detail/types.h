/* What TRACE_ENUM, TRACE_STRUCT and TRACE_C_STRUCT expand to. */
#ifndef CTFTRACE_TYPES_H
#define CTFTRACE_TYPES_H

#include "declare.h"
#include "labels.h"

/* clang-format off */
/* TRACE_ENUM */

#define CTFTRACE_ENUM_(e, name, spelling, kind, ...) \
  CTFTRACE_ENUM_WHOLE_(e, name, CTFTRACE_WHOLE_KIND_(kind, spelling), e##__VA_ARGS__)
#define CTFTRACE_ENUM_WHOLE_(e, name, kind, ...) \
  CTFTRACE_IF_(CTFTRACE_IS_LIST_ kind, CTFTRACE_ENUM_OPENED_, CTFTRACE_ENUM_OF_NO_KIND_) \
  (name, CTFTRACE_LABELS_(e, e##__VA_ARGS__), CTFTRACE_OPEN_ kind)
#define CTFTRACE_ENUM_OF_NO_KIND_(...) \
  CTFTRACE_ERROR_(ctftrace: an enumeration needs an integer kind after its name) \
      CTFTRACE_ASSERT_(1, "")
#define CTFTRACE_ENUM_OPENED_(...) CTFTRACE_ENUM_OF_(__VA_ARGS__)
#define CTFTRACE_ENUM_OF_(name, labels, shape, codec, type, format, ...) \
  typedef type ctftrace_enum_type_##name; \
  enum { ctftrace_enum_format_##name = CTFTRACE_FORMAT_ENUM_(format) }; \
  CTFTRACE_KEEP_(static const CTFTRACE_STRUCT_TYPE_(ctftrace_label) ctftrace_enum_##name[] \
      CTFTRACE_UNUSED_ = {CTFTRACE_RUN_(CTFTRACE_ENTRY_A labels) {NULL, 0, 0, 0}};) \
  static inline CTFTRACE_UNUSED_ void ctftrace_check_enum_##name(void) { \
    enum { \
      ctftrace_top = (CTFTRACE_BITS_(ctftrace_enum_format_##name) - 1) & 63, \
      ctftrace_signed = !!(ctftrace_enum_format_##name & CTFTRACE_F_SIGNED_) \
    }; \
    CTFTRACE_ASSERT_(CTFTRACE_IF_(CTFTRACE_IS_LIST_ labels, 1, 0), \
        "ctftrace: " #name " has no label"); \
    enum { ctftrace_fit = 1 CTFTRACE_RUN_(CTFTRACE_FITS_A labels) }; \
    CTFTRACE_ASSERT_(ctftrace_fit == 1, \
        "ctftrace: a value of " #name " does not fit its kind, or a range runs backwards"); \
  } \
  CTFTRACE_CHECK_(ctftrace_enum_##name, ctftrace_enum_format_##name)

/* TRACE_STRUCT and TRACE_C_STRUCT. `id` is trace_NAME. */

#define CTFTRACE_STRUCT_(e, id, ...) \
  CTFTRACE_NEW_STRUCT_(id, CTFTRACE_ROWS_(e, CTFTRACE_MEMBER, e##__VA_ARGS__))
#define CTFTRACE_NEW_STRUCT_(id, ...) \
  struct id { CTFTRACE_ALL_(CTFTRACE_MEMBER_, __VA_ARGS__) }; \
  CTFTRACE_STRUCT_OF_(id, struct id, __VA_ARGS__)
#define CTFTRACE_C_STRUCT_(e, id, type, ...) \
  CTFTRACE_STRUCT_OF_(id, type, CTFTRACE_ROWS_(e, CTFTRACE_NATURAL, e##__VA_ARGS__))
#define CTFTRACE_STRUCT_OF_(id, type, ...) \
  CTFTRACE_ALL_(CTFTRACE_VERDICT_, __VA_ARGS__) \
  typedef type ctftrace_type_##id; \
  enum { \
    ctftrace_members_##id = 0 CTFTRACE_ALL_(CTFTRACE_OR_MEMBER_, __VA_ARGS__), \
    ctftrace_format_##id = CTFTRACE_FORMAT_STRUCT_(+ctftrace_members_##id) \
  }; \
  CTFTRACE_KEEP_(CTFTRACE_DATA_(ctftrace_struct_##id, CTFTRACE_TEXT_OF_("", __VA_ARGS__), \
      __VA_ARGS__)) \
  static CTFTRACE_FOLDING_ CTFTRACE_UNUSED_ void ctftrace_put_##id( \
      CTFTRACE_STRUCT_TYPE_(ctftrace_cursor) *ctftrace_to, const void *ctftrace_value, \
      size_t ctftrace_size CTFTRACE_UNUSED_, uint32_t ctftrace_format) { \
    const ctftrace_type_##id *ctftrace_from = (const ctftrace_type_##id *)ctftrace_value; \
    ctftrace_enter_(ctftrace_to, ctftrace_format); \
    CTFTRACE_STRICT_(CTFTRACE_ALL_(CTFTRACE_PUT_MEMBER_, __VA_ARGS__)) \
    ctftrace_leave_(ctftrace_to, ctftrace_format); \
  } \
  CTFTRACE_ASSERT_(CTFTRACE_COUNT_(, __VA_ARGS__), "ctftrace: a structure needs a field"); \
  CTFTRACE_CHECK_(ctftrace_struct_##id, CTFTRACE_FORMATS_(__VA_ARGS__)); \
  CTFTRACE_ASSERT_(!(formats_of_ctftrace_struct_##id & CTFTRACE_F_OPTIONAL_), \
                   "ctftrace: only an event's own fields can be optional")
/* clang-format on */

#endif
