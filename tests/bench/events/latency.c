/* Prints the 99.9th percentile of one event's time, in ticks; with an argument, while another
 * thread takes snapshots without a pause. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <ctftrace.h>

TRACE_EVENT(bench, w, (u32, a), (u64, b));

enum { EVENTS = 20000000, BUCKETS = 100000 };
static int done;

static void *take_snapshots(void *unused) {
  while (!__atomic_load_n(&done, __ATOMIC_RELAXED))
    if (ctftrace_snapshot())
      abort();
  return unused;
}

int main(int argc, char **argv) {
  static uint32_t counts[BUCKETS];
  pthread_t thread;
  (void)argv;
  if (argc > 1)
    pthread_create(&thread, NULL, take_snapshots, NULL);
  for (uint64_t i = 0; i < EVENTS; i++) {
    uint64_t began = ctftrace_cycles_();
    TRACE(bench, w, (uint32_t)i, i);
    uint64_t took = ctftrace_cycles_() - began;
    counts[took < BUCKETS ? took : BUCKETS - 1]++;
  }
  __atomic_store_n(&done, 1, __ATOMIC_RELAXED);
  if (argc > 1)
    pthread_join(thread, NULL);
  int ticks = BUCKETS;
  for (uint32_t slower = 0; slower < EVENTS / 1000;)
    slower += counts[--ticks];
  printf("%d\n", ticks);
  return 0;
}
