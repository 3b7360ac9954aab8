/* A program that runs its own flight recorder, and keeps the events that led up to an error. */
#include <stdio.h>

#include <ctftrace.h>

TRACE_EVENT(job, step, (u32, number));

int main(int argc, char **argv) {
  const char *const settings[] = {"CTFTRACE_MODE=flight", "CTFTRACE_BUFFER=64K",
                                  "CTFTRACE_SNAPSHOT_ON=crash", NULL};
  if (ctftrace_start_with(argc > 1 ? argv[1] : "trace", settings))
    return 1;
  for (unsigned number = 0; number < 1000000; number++) {
    TRACE(job, step, number);
    if (number == 777777) /* Something looks wrong. */
      ctftrace_snapshot();
  }
  struct ctftrace_stats stats;
  ctftrace_stats(&stats);
  printf("%llu events, %llu snapshot\n", (unsigned long long)stats.written,
         (unsigned long long)stats.snapshots);
  return ctftrace_stop() != 0;
}
