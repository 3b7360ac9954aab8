/* barectf's generated code in the loop, with the cycle counter as clock. It writes to memory only.
 */
#if __has_include("barectf.h")

#include <ctftrace/inline.h>

#include "barectf.h"

static struct barectf_default_ctx context;

#define EVENT_W(i) barectf_trace_w(&context, (uint32_t)(i), i)
#define EVENT_W2(i, text) barectf_trace_w2(&context, (uint32_t)(i), i, text)
#include "loop.h"

static uint64_t read_clock(void *unused) {
  return ctftrace_cycles_();
}

static int is_full(void *unused) {
  return 0;
}

static void open_packet(void *unused) {
  barectf_default_open_packet(&context);
}

static void close_packet(void *unused) {
  barectf_default_close_packet(&context);
}

int main(int argc, char **argv) {
  static uint8_t packet[256 * 1024];
  barectf_init(&context, packet, sizeof packet,
               (struct barectf_platform_callbacks){read_clock, is_full, open_packet, close_packet},
               NULL);
  open_packet(NULL);
  return bench_main(argc, argv, NULL);
}

#endif
