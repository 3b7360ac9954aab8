/* What the macros of ctftrace.h expand to. With the details folded away,
 *
 *   TRACE_EVENT(http, request, (u32, id), (string, path));
 *   TRACE(http, request, 7, "/");
 *
 * becomes this, where `id` stands for ctftrace_event_http__request:
 *
 *   static const struct {...} declared_id = {HEAD, "http:_request ctft_id ctft_path", {formats}};
 *   static ctftrace_site site_id = &declared_id;
 *   static noinline void id(uint32_t ctft_id, const char *ctft_path, ctftrace_site *site) {
 *     size = 4 + strlen(ctft_path) + 1;
 *     if ((payload = ctftrace_open_(...))) {
 *       put ctft_id; put ctft_path;
 *       ctftrace_close_(...);
 *     }
 *   }
 *
 *   if (ctftrace_on_(&site_id))
 *     id(7, "/", &site_id);
 *
 * The serializer is not inlined, so that an event that is off makes its caller save no register.
 * Where quick.h applies it is two functions, of which the first tries the usual case. */
#ifndef CTFTRACE_EXPAND_H
#define CTFTRACE_EXPAND_H

#include "declare.h"
#include "quick.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Formats a text, and writes it as the one field of the event at `site`. */
CTFTRACE_API void ctftrace_printf(ctftrace_site *site, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#ifdef __cplusplus
}
#endif

/* An open scope. `end` is NULL where its end is not to be written. */
struct ctftrace_scope {
  ctftrace_site *end;
  uint64_t ticks;
};

/* clang-format off */
#define CTFTRACE_OUT_OF_LINE_ __attribute__((noinline, unused, no_instrument_function))
/* A second stage gains little from the costly passes, which take a quarter of the compile time.
 * Before GCC 12, `optimize` would also drop the command line's other flags. */
#ifdef __clang__
#define CTFTRACE_LIGHTLY_
#elif __GNUC__ >= 12 && !defined(__OPTIMIZE_SIZE__)
#define CTFTRACE_LIGHTLY_ __attribute__((noclone, optimize("O1")))
#else
#define CTFTRACE_LIGHTLY_ __attribute__((noclone))
#endif
#ifndef CTFTRACE_DISABLE

#define CTFTRACE_ON_(site) ctftrace_on_(site)
#define CTFTRACE_CALL_(...) __VA_ARGS__

/* Writes the variables that the rows name. `time` takes the event's time: `return`, or `x =`. */
#define CTFTRACE_SERIALIZE_(...) CTFTRACE_SERIALIZE_WITH_(0, __VA_ARGS__)
/* `shut`: the payload is small, and a first try has found the inline path shut. */
#define CTFTRACE_SERIALIZE_WITH_(shut, site, caller, time, ...) \
  struct ctftrace_cursor ctftrace_to[1]; \
  struct ctftrace_record ctftrace_pending = {0, 0, 0}; \
  uint32_t ctftrace_missing = 0, ctftrace_bit CTFTRACE_UNUSED_ = 1; \
  uint64_t ctftrace_scratch[CTFTRACE_SCRATCH / 8]; \
  ctftrace_rewind_(ctftrace_to, 0, 0); \
  CTFTRACE_ALL_(CTFTRACE_MEASURE_, __VA_ARGS__) \
  const size_t ctftrace_size = ctftrace_to->at; \
  unsigned char *const ctftrace_payload = (shut) ? (unsigned char *)ctftrace_scratch \
      : ctftrace_open_(&ctftrace_pending, site, ctftrace_size, ctftrace_missing, \
                       (unsigned char *)ctftrace_scratch, caller); \
  if (ctftrace_payload) { \
    ctftrace_rewind_(ctftrace_to, ctftrace_payload, 1); \
    CTFTRACE_ALL_(CTFTRACE_WRITE_, __VA_ARGS__) \
    time ctftrace_close_(&ctftrace_pending, site, \
        ctftrace_written_(ctftrace_payload, ctftrace_size), \
                         ctftrace_size, ctftrace_missing, caller); \
  }

/* An empty payload has no byte that the compiler could take for uninitialized. */
CTFTRACE_INLINE_ const unsigned char *ctftrace_written_(const unsigned char *payload, size_t size) {
  return __builtin_constant_p(size) && !size ? (const unsigned char *)"" : payload;
}

#else /* Only the checks stay, and the arguments count as used. */

#define CTFTRACE_ON_(site) 0
#define CTFTRACE_CALL_(...) (void)0
#define CTFTRACE_SERIALIZE_(...)
#undef CTFTRACE_OUT_OF_LINE_
#define CTFTRACE_OUT_OF_LINE_ inline CTFTRACE_UNUSED_

#endif

/* A tail call would give the event the wrong caller. */
#define CTFTRACE_NO_TAIL_CALL_ __asm__ __volatile__("")
#define CTFTRACE_SITE_OF_(site) CTFTRACE_IF_(CTFTRACE_KEEP_(CTFTRACE_YES_), site, 0)

/* Defines the function `id`, which returns the event's time. The site is an argument, as the linker
 * may merge one that lies in an inline function with another file's. */
#define CTFTRACE_SERIALIZER_(id, ...) \
  CTFTRACE_IF_(CTFTRACE_NOT_QUICK_(__VA_ARGS__), CTFTRACE_ONE_STAGE_, CTFTRACE_TWO_STAGES_)(id, \
      __VA_ARGS__)
#define CTFTRACE_ONE_STAGE_(id, ...) \
  static CTFTRACE_OUT_OF_LINE_ uint64_t id(CTFTRACE_ALL_(CTFTRACE_PARAMETER_, __VA_ARGS__) \
                                           ctftrace_site *ctftrace_here CTFTRACE_UNUSED_) { \
    CTFTRACE_SERIALIZE_(ctftrace_here, __builtin_return_address(0), return, __VA_ARGS__) \
    return 0; \
  }
#define CTFTRACE_TWO_STAGES_(id, ...) \
  static CTFTRACE_OUT_OF_LINE_ CTFTRACE_LIGHTLY_ uint64_t \
  full_##id(CTFTRACE_ALL_(CTFTRACE_PARAMETER_, __VA_ARGS__) ctftrace_site *ctftrace_here, \
            const void *ctftrace_caller) { \
    CTFTRACE_SERIALIZE_WITH_( \
        CTFTRACE_IF_(CTFTRACE_HAS_SHORT_(__VA_ARGS__), 0, \
            CTFTRACE_QUICK_SIZE_(__VA_ARGS__) <= CTFTRACE_SCRATCH), \
        ctftrace_here, ctftrace_caller, return, __VA_ARGS__) \
    return 0; \
  } \
  static CTFTRACE_OUT_OF_LINE_ uint64_t id(CTFTRACE_ALL_(CTFTRACE_PARAMETER_, __VA_ARGS__) \
                                           ctftrace_site *ctftrace_here) { \
    CTFTRACE_TRY_QUICKLY_(return, __VA_ARGS__) \
    return full_##id(CTFTRACE_ALL_(CTFTRACE_VARIABLE_, __VA_ARGS__) ctftrace_here, \
                     __builtin_return_address(0)); \
  }

/* TRACE_EVENT, TRACE and TRACE_ENABLED */

#define CTFTRACE_EVENT_(e, title, id, ...) \
  CTFTRACE_EVENT_OF_(title, id, CTFTRACE_ROWS_(e, CTFTRACE_DECLARED, e##__VA_ARGS__))
#define CTFTRACE_EVENT_OF_(title, id, ...) \
  CTFTRACE_ALL_(CTFTRACE_VERDICT_, __VA_ARGS__) \
  CTFTRACE_FILE_SITE_(site_of_##id, CTFTRACE_AS_(INSTANT, 0), \
      CTFTRACE_TEXT_OF_(title, __VA_ARGS__), __VA_ARGS__) \
  CTFTRACE_SERIALIZER_(id, __VA_ARGS__) \
  CTFTRACE_CHECK_TITLE_(title); \
  CTFTRACE_CHECK_(id, CTFTRACE_FORMATS_(__VA_ARGS__))
#define CTFTRACE_TRACE_(id, ...) \
  do { \
    if (CTFTRACE_ON_(site_of_##id)) { \
      CTFTRACE_STRICT_(id(__VA_ARGS__ CTFTRACE_SITE_OF_(site_of_##id));) \
      CTFTRACE_NO_TAIL_CALL_; \
    } \
  } while (0)
#define CTFTRACE_ENABLED_(id) ((void)site_of_##id, CTFTRACE_ON_(site_of_##id))

/* Events that are declared where they are used. These leave their time in `ctftrace_time`. */

#define CTFTRACE_HERE_(e, as, title, id, ...) \
  CTFTRACE_HERE_OF_(as, title, CTFTRACE_ROWS_(e, CTFTRACE_GIVEN, e##__VA_ARGS__))
#define CTFTRACE_HERE_OF_(as, title, ...) \
  uint64_t ctftrace_time CTFTRACE_UNUSED_ = 0; \
  CTFTRACE_SITE_HERE_(ctftrace_local, as, title, __VA_ARGS__); \
  if (CTFTRACE_ON_(ctftrace_local)) { CTFTRACE_WRITE_HERE_(__VA_ARGS__) }
#ifdef __cplusplus
#define CTFTRACE_WRITE_HERE_(...) \
  struct ctftrace_serializer { CTFTRACE_SERIALIZER_(ctftrace_function, __VA_ARGS__) }; \
  ctftrace_time = ctftrace_serializer::ctftrace_function(CTFTRACE_ALL_(CTFTRACE_ARGUMENT_, \
      __VA_ARGS__) \
                                             CTFTRACE_SITE_OF_(ctftrace_local)); \
  CTFTRACE_NO_TAIL_CALL_;
#else
/* C has no local functions. Inline, a first try gains only where there is a string. */
#define CTFTRACE_WRITE_HERE_(...) \
  CTFTRACE_STRICT_(CTFTRACE_ALL_(CTFTRACE_LOCAL_, __VA_ARGS__)) \
  CTFTRACE_IF_(CTFTRACE_NOT_QUICK_(__VA_ARGS__), CTFTRACE_DROP_, \
               CTFTRACE_IF_(CTFTRACE_HAS_SHORT_(__VA_ARGS__), CTFTRACE_TRY_HERE_, \
                   CTFTRACE_DROP_))(__VA_ARGS__) \
  { CTFTRACE_SERIALIZE_(ctftrace_local, 0, ctftrace_time =, __VA_ARGS__) }
#define CTFTRACE_TRY_HERE_(...) \
  ctftrace_site *const ctftrace_here = ctftrace_local; \
  int ctftrace_done = 0; \
  CTFTRACE_TRY_QUICKLY_(ctftrace_done = 1; ctftrace_time =, __VA_ARGS__) \
  if (!ctftrace_done)
#endif

#define CTFTRACE_COUNTER_(title, ...) \
  do { \
    typedef CTFTRACE_COUNTER_TYPE_((__VA_ARGS__)) ctftrace_counter; \
    CTFTRACE_HERE_OF_(CTFTRACE_AS_(COUNTER, 0), title, \
        (_FINE, ctft_value, CTFTRACE_VALUE, ctftrace_put_number_, \
        ctftrace_counter, \
        (64 | CTFTRACE_COUNTER_FORMAT_(ctftrace_counter)), 0, 0, __VA_ARGS__), ()) \
  } while (0)

#define CTFTRACE_ONE_FIELD_SITE_(site, as, title, field, format) \
  CTFTRACE_LOCAL_SITE_(site, as, title " " field, (~, ~, ~, ~, ~, format, 0, 0, ~), ())

#define CTFTRACE_PRINTF_(...) \
  do { \
    CTFTRACE_ONE_FIELD_SITE_(ctftrace_local, CTFTRACE_AS_(INSTANT, 0), "ctftrace:_printf", \
        "message", CTFTRACE_F_STRING_) \
    if (CTFTRACE_ON_(ctftrace_local)) { \
      CTFTRACE_CALL_(ctftrace_printf(ctftrace_local, __VA_ARGS__)); \
      CTFTRACE_NO_TAIL_CALL_; \
      CTFTRACE_IF_(CTFTRACE_KEEP_(CTFTRACE_YES_), , \
          (void)sizeof(ctftrace_check_format_(__VA_ARGS__));) \
    } \
  } while (0)
int ctftrace_check_format_(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Spans. One whose _begin is off, or was not written, is still timed. */

#define CTFTRACE_END_SITE_(title) \
  CTFTRACE_ONE_FIELD_SITE_(ctftrace_end, CTFTRACE_AS_(END, 0), title "_end", "duration", 64)
#define CTFTRACE_SPAN_(e, title, ...) \
  CTFTRACE_END_SITE_(title) \
  CTFTRACE_HERE_(e, CTFTRACE_AS_(BEGIN, 0), title "_begin", e##__VA_ARGS__)
#define CTFTRACE_SPAN_TICKS_ (ctftrace_time ? ctftrace_time : ctftrace_now())

#define CTFTRACE_BEGIN_(e, title, ...) \
  do { \
    CTFTRACE_SPAN_(e, title, e##__VA_ARGS__) \
    if (CTFTRACE_ON_(ctftrace_end)) { \
      CTFTRACE_CALL_(ctftrace_span_begin(ctftrace_end, CTFTRACE_SPAN_TICKS_)); \
    } \
  } while (0)
#define CTFTRACE_END_(title) \
  do { \
    CTFTRACE_END_SITE_(title) \
    if (CTFTRACE_ON_(ctftrace_end)) { \
      CTFTRACE_CALL_(ctftrace_span_end(ctftrace_end)); \
      CTFTRACE_NO_TAIL_CALL_; \
    } \
  } while (0)

#define CTFTRACE_SCOPE_(e, title, ...) \
  struct ctftrace_scope CTFTRACE_JOIN_(ctftrace_scope_, __COUNTER__) \
      __attribute__((unused CTFTRACE_KEEP_(, cleanup(ctftrace_leave_scope_)))) = __extension__({ \
    struct ctftrace_scope ctftrace_opened = {0, 0}; \
    CTFTRACE_SPAN_(e, title, e##__VA_ARGS__) \
    if (CTFTRACE_ON_(ctftrace_end)) { \
      CTFTRACE_CALL_(ctftrace_opened.end = ctftrace_end, \
          ctftrace_opened.ticks = CTFTRACE_SPAN_TICKS_); \
    } \
    ctftrace_opened; \
  })

CTFTRACE_INLINE_ void ctftrace_leave_scope_(struct ctftrace_scope *scope) {
  if (CTFTRACE_UNLIKELY_(scope->end)) {
    ctftrace_scope_end(scope->end, scope->ticks);
    CTFTRACE_NO_TAIL_CALL_;
  }
}

/* clang-format on */

#endif
