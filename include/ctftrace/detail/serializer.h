/* Turns an event's rows into the code that writes it.
 *
 * Most events are flat: they have only numbers and strings. Those are written in one pass that
 * calls nothing, and so saves few registers. Where that pass cannot finish, the values go to the
 * library. Other events are measured, and then written to wherever ctftrace_open_() says. */
#ifndef CTFTRACE_SERIALIZER_H
#define CTFTRACE_SERIALIZER_H

#include "declare.h"
#include "stream.h"

/* clang-format off */
#ifndef CTFTRACE_DISABLE

/* Writes the variables that the rows name. `held` is a ctftrace_run, which a begin fills in. */
#define CTFTRACE_SERIALIZE_RUN_(site, caller, part, held, ...) \
  struct ctftrace_cursor ctftrace_to[1]; \
  struct ctftrace_record ctftrace_pending = ctftrace_new_record_(site, part, held); \
  CTFTRACE_IF_(CTFTRACE_ANY_(CTFTRACE_IF_NOT_FLAT_, __VA_ARGS__), CTFTRACE_TWO_PASSES_, \
      CTFTRACE_IF_(CTFTRACE_ANY_(CTFTRACE_IF_STREAMED_, __VA_ARGS__), CTFTRACE_WITH_TEXTS_, \
                   CTFTRACE_ONE_PASS_))(caller, __VA_ARGS__) \
  held = ctftrace_pending.run;

#define CTFTRACE_ANY_(test, ...) CTFTRACE_IS_ANY_(CTFTRACE_ALL_(test, __VA_ARGS__))
#define CTFTRACE_IS_ANY_(lists) CTFTRACE_IS_LIST_ lists
#define CTFTRACE_IF_STREAMED_(verdict, v, shape, ...) CTFTRACE_IF_(shape##_IS_STREAMED_, (), )
#ifdef __OPTIMIZE__
#define CTFTRACE_IF_NOT_FLAT_(verdict, v, shape, ...) \
  CTFTRACE_IF_(shape##_IS_NUMBER_, , CTFTRACE_IF_(shape##_IS_STREAMED_, , ()))
#else /* Two passes make less code. */
#define CTFTRACE_IF_NOT_FLAT_(...) ()
#endif

#define CTFTRACE_TWO_PASSES_(caller, ...) { \
    uint32_t ctftrace_missing = 0, ctftrace_bit CTFTRACE_UNUSED_ = 1; \
    uint64_t ctftrace_scratch[CTFTRACE_SCRATCH / 8]; \
    ctftrace_rewind_(ctftrace_to, NULL, 0); \
    CTFTRACE_ALL_(CTFTRACE_MEASURE_, __VA_ARGS__) \
    const size_t ctftrace_size = ctftrace_to->at; \
    unsigned char *const ctftrace_payload = \
        ctftrace_open_(&ctftrace_pending, ctftrace_scratch, ctftrace_size, ctftrace_missing, caller); \
    if (ctftrace_payload) { \
      ctftrace_rewind_(ctftrace_to, ctftrace_payload, 1); \
      CTFTRACE_ALL_(CTFTRACE_WRITE_, __VA_ARGS__) \
      ctftrace_close_(&ctftrace_pending, ctftrace_payload, ctftrace_size, ctftrace_missing, caller); \
    } \
  }

/* The library cannot put a string in before a field that is aligned. */
#define CTFTRACE_WITH_TEXTS_(caller, ...) \
  if (CTFTRACE_FORMATS_(__VA_ARGS__) & CTFTRACE_F_ALIGN_) \
    CTFTRACE_TWO_PASSES_(caller, __VA_ARGS__) \
  else \
    CTFTRACE_ONE_PASS_(caller, __VA_ARGS__)

#define CTFTRACE_ONE_PASS_(caller, ...) { \
    enum { \
      ctftrace_most = 0 CTFTRACE_ALL_(CTFTRACE_MOST_OF_, __VA_ARGS__), \
      ctftrace_strings = 0 CTFTRACE_ALL_(CTFTRACE_COUNT_STRING_, __VA_ARGS__) \
    }; \
    unsigned char *const ctftrace_payload = ctftrace_try_(&ctftrace_pending, ctftrace_most); \
    ctftrace_rewind_(ctftrace_to, ctftrace_payload, 1); \
    if (CTFTRACE_LIKELY_(ctftrace_payload CTFTRACE_ALL_(CTFTRACE_STREAM_, __VA_ARGS__))) { \
      ctftrace_publish_(&ctftrace_pending, ctftrace_payload, ctftrace_to->at); \
    } else { \
      uint64_t ctftrace_scratch[(CTFTRACE_SCRATCH + ctftrace_most) / 8]; \
      struct ctftrace_text ctftrace_texts[ctftrace_strings + 1]; \
      int ctftrace_text CTFTRACE_UNUSED_ = 0; \
      unsigned ctftrace_field CTFTRACE_UNUSED_ = 0; \
      if (ctftrace_payload) \
        ctftrace_let_go_(&ctftrace_pending, 1); \
      ctftrace_rewind_(ctftrace_to, (unsigned char *)ctftrace_scratch, 1); \
      CTFTRACE_ALL_(CTFTRACE_LEAVE_, __VA_ARGS__) \
      ctftrace_end_texts_(ctftrace_texts, ctftrace_text); \
      ctftrace_commit_(&ctftrace_pending, ctftrace_to->payload, ctftrace_to->at, \
                       ctftrace_text ? ctftrace_texts : NULL, caller); \
    } \
  }

/* A number that is not plain may come with padding, or be a long double. */
#define CTFTRACE_MOST_OF_(verdict, v, shape, codec, type, format, ...) + \
  CTFTRACE_IF_(shape##_IS_STREAMED_, CTFTRACE_CHUNK_, \
      CTFTRACE_IF_(shape##_IS_WRONG_, 0, (CTFTRACE_IS_PLAIN_(format) ? sizeof(type) : 32)))
#define CTFTRACE_COUNT_STRING_(verdict, v, shape, ...) CTFTRACE_IF_(shape##_IS_STREAMED_, + 1, )

#define CTFTRACE_STREAM_(verdict, v, shape, ...) \
  CTFTRACE_IF_(shape##_IS_STREAMED_, CTFTRACE_STREAM_STRING_, CTFTRACE_STREAM_NUMBER_)(v, shape, \
      __VA_ARGS__)
#define CTFTRACE_STREAM_STRING_(v, shape, codec, type, format, limit, ...) && shape##_IF_TEXT_(v, \
    ctftrace_stream_(ctftrace_to, &ctftrace_pending, ctftrace_most, shape##_TEXT_(v), \
                     shape##_LENGTH_(v), limit), \
    __extension__({ shape##_PUT_(codec, type, format, limit, v) 1; }))
#define CTFTRACE_STRING_IF_TEXT_(v, yes, no) yes /* A log line's argument may be either. */
#define CTFTRACE_STREAM_NUMBER_(v, shape, codec, type, format, count, ...) \
  && __extension__({ shape##_PUT_(codec, type, format, count, v) 1; })

#define CTFTRACE_LEAVE_(verdict, v, shape, codec, type, format, count, ...) \
  CTFTRACE_IF_(shape##_IS_STREAMED_, CTFTRACE_LEAVE_TEXT_, CTFTRACE_LEAVE_NUMBER_)(shape, codec, \
      type, format, count, v) \
  ctftrace_field++;
#define CTFTRACE_LEAVE_NUMBER_(shape, ...) shape##_PUT_(__VA_ARGS__)
#define CTFTRACE_LEAVE_TEXT_(shape, codec, type, format, limit, v) shape##_IF_TEXT_(v, \
    ctftrace_leave_text_(ctftrace_to, ctftrace_texts, ctftrace_text++, shape##_TEXT_(v), \
                         shape##_LENGTH_(v), limit, ctftrace_field), \
    __extension__({ shape##_PUT_(codec, type, format, limit, v) (void)0; }));

/* Its arrays are written only at constant offsets, or after a test of the size. */
#if __has_attribute(no_stack_protector)
#define CTFTRACE_OUT_OF_LINE_ CTFTRACE_SHARED_ __attribute__((no_stack_protector))
#else
#define CTFTRACE_OUT_OF_LINE_ CTFTRACE_SHARED_
#endif

#else /* Only the checks stay, and the arguments count as used. */

#define CTFTRACE_SERIALIZE_RUN_(...)
#define CTFTRACE_OUT_OF_LINE_ inline CTFTRACE_UNUSED_

#endif

#define CTFTRACE_SERIALIZE_(site, caller, ...) \
  struct ctftrace_run ctftrace_none CTFTRACE_UNUSED_ = {0, 0}; \
  CTFTRACE_SERIALIZE_RUN_(site, caller, CTFTRACE_NO_RUN_, ctftrace_none, __VA_ARGS__)

/* Defines the function `id`. It is not inlined, so that an event that is off makes its caller save
 * no register. The site is an argument, as the linker may merge one that lies in an inline function
 * with another file's. */
#define CTFTRACE_SERIALIZER_(id, ...) \
  static CTFTRACE_OUT_OF_LINE_ void id(CTFTRACE_ALL_(CTFTRACE_PARAMETER_, __VA_ARGS__) \
                                       ctftrace_site *ctftrace_here CTFTRACE_UNUSED_) { \
    CTFTRACE_SERIALIZE_(ctftrace_here, __builtin_return_address(0), __VA_ARGS__) \
  }

/* The same for an event that has a part in a run, which it takes and returns. The caller gives
 * its linkage. */
#define CTFTRACE_RUN_SERIALIZER_(id, part, ...) \
  CTFTRACE_OUT_OF_LINE_ struct ctftrace_run id( \
      CTFTRACE_ALL_(CTFTRACE_PARAMETER_, __VA_ARGS__) struct ctftrace_run ctftrace_given, \
      ctftrace_site *ctftrace_here CTFTRACE_UNUSED_) { \
    CTFTRACE_SERIALIZE_RUN_(ctftrace_here, __builtin_return_address(0), part, ctftrace_given, \
                            __VA_ARGS__) \
    return ctftrace_given; \
  }
/* clang-format on */

#endif
