/* DPDK's trace library in the loop. It writes to memory only. Built once more with -DREGISTER. */
#if __has_include(<rte_trace_point.h>)

#ifdef REGISTER
#include <rte_trace_point_register.h>
#endif
#include <rte_eal.h>
#include <rte_trace_point.h>

RTE_TRACE_POINT(bench_w, RTE_TRACE_POINT_ARGS(uint32_t a, uint64_t b), rte_trace_point_emit_u32(a);
                rte_trace_point_emit_u64(b);)
RTE_TRACE_POINT(bench_w2, RTE_TRACE_POINT_ARGS(uint32_t a, uint64_t b, const char *text),
                rte_trace_point_emit_u32(a);
                rte_trace_point_emit_u64(b); rte_trace_point_emit_string(text);)

#ifdef REGISTER
RTE_TRACE_POINT_REGISTER(bench_w, bench.w)
RTE_TRACE_POINT_REGISTER(bench_w2, bench.w2)
#else

#define EVENT_W(i) bench_w((uint32_t)(i), i)
#define EVENT_W2(i, text) bench_w2((uint32_t)(i), i, text)
#include "loop.h"

int main(int argc, char **argv) {
  char *options[] = {argv[0], "--no-huge", "--no-pci",        "--no-telemetry", "--no-shconf",
                     "-m",    "64",        "--trace=bench.*", "--trace-dir=.",  "--log-level=1"};
  return rte_eal_init(sizeof options / sizeof *options, options) < 0 ||
         bench_main(argc, argv, NULL);
}

#endif
#endif
