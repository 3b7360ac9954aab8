/* ctftrace in the loop. */
#include <ctftrace.h>

TRACE_EVENT(bench, w, (u32, a), (u64, b));
TRACE_EVENT(bench, w2, (u32, a), (u64, b), (string, text));

#define EVENT_W(i) TRACE(bench, w, (uint32_t)(i), i)
#define EVENT_W2(i, text) TRACE(bench, w2, (uint32_t)(i), i, text)
#define EVENT_SCOPE() TRACE_SCOPE(bench, scope)
#define EVENT_BEGIN_END()   \
  TRACE_BEGIN(bench, pair); \
  TRACE_END(bench, pair)
#define EVENT_LOG(number, text, real) TRACE_LOG(info, bench, "%d %s %f", number, text, real)
#include "loop.h"

static void finish(void) {
  struct ctftrace_stats stats;
  if (ctftrace_flush() || ctftrace_stats(&stats) || stats.discarded)
    abort();
}

int main(int argc, char **argv) {
  return bench_main(argc, argv, finish);
}
