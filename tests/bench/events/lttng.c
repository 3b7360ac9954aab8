/* LTTng-UST in the loop. */
#if __has_include(<lttng/tracepoint.h>)

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/bench/events/lttng_events.h"

#define EVENT_W(i) lttng_ust_tracepoint(bench, w, (uint32_t)(i), i)
#define EVENT_W2(i, text) lttng_ust_tracepoint(bench, w2, (uint32_t)(i), i, text)
#include "loop.h"

int main(int argc, char **argv) {
  return bench_main(argc, argv, NULL);
}

#endif
