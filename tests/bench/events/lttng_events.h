/* The same two events, for LTTng-UST, which reads this file many times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/bench/events/lttng_events.h"

#if !defined(TESTS_BENCH_LTTNG_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define TESTS_BENCH_LTTNG_EVENTS_H

#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(bench, w, LTTNG_UST_TP_ARGS(uint32_t, a, uint64_t, b),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint32_t, a, a)
                                                   lttng_ust_field_integer(uint64_t, b, b)))

LTTNG_UST_TRACEPOINT_EVENT(bench, w2,
                           LTTNG_UST_TP_ARGS(uint32_t, a, uint64_t, b, const char *, text),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint32_t, a, a)
                                                   lttng_ust_field_integer(uint64_t, b, b)
                                                       lttng_ust_field_string(text, text)))

#endif

#include <lttng/tracepoint-event.h>
