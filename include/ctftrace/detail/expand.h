/* What the macros expand to that declare an event where they write it. */
#ifndef CTFTRACE_EXPAND_H
#define CTFTRACE_EXPAND_H

#include "serializer.h"

/* clang-format off */
#ifndef CTFTRACE_DISABLE
#define CTFTRACE_ON_(site) ctftrace_on_(site)
#define CTFTRACE_SITE_OF_(site) site
#else /* Only the checks stay, and the arguments count as used. */
#define CTFTRACE_ON_(site) 0
#define CTFTRACE_SITE_OF_(site) (ctftrace_site *)NULL
#endif

/* A tail call would give the event the wrong caller. */
#define CTFTRACE_NO_TAIL_CALL_ __asm__ __volatile__("")

#define CTFTRACE_HERE_(e, kind, title, id, ...) \
  CTFTRACE_HERE_OF_(CTFTRACE_AS_LISTED_(e, kind, e##__VA_ARGS__), title, \
      CTFTRACE_ROWS_(e, CTFTRACE_GIVEN, e##__VA_ARGS__))
#define CTFTRACE_HERE_OF_(as, title, ...) \
  CTFTRACE_SITE_HERE_(ctftrace_local, as, title, __VA_ARGS__); \
  if (CTFTRACE_ON_(ctftrace_local)) { CTFTRACE_WRITE_HERE_(__VA_ARGS__) }

/* These write the site `ctftrace_local`; the second with its part in the run `held`. */
#ifdef __cplusplus
#define CTFTRACE_WRITE_HERE_(...) \
  struct ctftrace_serializer { CTFTRACE_SERIALIZER_(ctftrace_function, __VA_ARGS__) }; \
  ctftrace_serializer::ctftrace_function(CTFTRACE_ALL_(CTFTRACE_ARGUMENT_, __VA_ARGS__) \
                                         CTFTRACE_SITE_OF_(ctftrace_local)); \
  CTFTRACE_NO_TAIL_CALL_;
#define CTFTRACE_WRITE_RUN_HERE_(part, held, ...) \
  struct ctftrace_serializer { \
    static CTFTRACE_RUN_SERIALIZER_(ctftrace_function, part, __VA_ARGS__) \
  }; \
  held = ctftrace_serializer::ctftrace_function(CTFTRACE_ALL_(CTFTRACE_ARGUMENT_, __VA_ARGS__) \
                                                held, CTFTRACE_SITE_OF_(ctftrace_local)); \
  CTFTRACE_NO_TAIL_CALL_;
#else /* C has no local functions. */
#define CTFTRACE_WRITE_HERE_(...) \
  CTFTRACE_STRICT_(CTFTRACE_ALL_(CTFTRACE_LOCAL_, __VA_ARGS__)) \
  CTFTRACE_SERIALIZE_(ctftrace_local, NULL, __VA_ARGS__) \
  CTFTRACE_NO_TAIL_CALL_;
#define CTFTRACE_WRITE_RUN_HERE_(part, held, ...) \
  CTFTRACE_STRICT_(CTFTRACE_ALL_(CTFTRACE_LOCAL_, __VA_ARGS__)) \
  CTFTRACE_SERIALIZE_RUN_(ctftrace_local, NULL, part, held, __VA_ARGS__) \
  CTFTRACE_NO_TAIL_CALL_;
#endif

#define CTFTRACE_COUNTER_(title, ...) \
  do { \
    CTFTRACE_NEEDS_("a counter needs a number after its name", __VA_ARGS__); \
    typedef CTFTRACE_COUNTER_TYPE_((__VA_ARGS__)) ctftrace_counter; \
    CTFTRACE_HERE_OF_(CTFTRACE_AS_(COUNTER, 0), title, \
        (_FINE, ctft_value, CTFTRACE_VALUE, ctftrace_put_number_, \
        ctftrace_counter, \
        (64 | CTFTRACE_COUNTER_FORMAT_(ctftrace_counter)), 0, NULL, __VA_ARGS__), ()) \
  } while (0)

#define CTFTRACE_ONE_FIELD_SITE_(site, as, title, field, format) \
  CTFTRACE_LOCAL_SITE_(site, as, title " " field, (~, ~, ~, ~, ~, format, 0, NULL, ~), ())

#define CTFTRACE_PRINTF_(...) \
  do { \
    CTFTRACE_ONE_FIELD_SITE_(ctftrace_local, CTFTRACE_AS_(INSTANT, 0), "ctftrace:_printf", \
        "message", CTFTRACE_F_STRING_) \
    if (CTFTRACE_ON_(ctftrace_local)) { \
      CTFTRACE_KEEP_(ctftrace_library_of_(ctftrace_local)->print(ctftrace_local, __VA_ARGS__);) \
      CTFTRACE_NO_TAIL_CALL_; \
      CTFTRACE_IF_(CTFTRACE_KEEP_(CTFTRACE_YES_), , \
          (void)sizeof(ctftrace_check_format_(__VA_ARGS__));) \
    } \
  } while (0)
int ctftrace_check_format_(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* clang-format on */

#endif
