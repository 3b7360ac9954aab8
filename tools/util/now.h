/* The system's clocks, as the command reads them. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t timespec_ns(struct timespec time) {
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static inline int64_t now_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return timespec_ns(now);
}

/* The clock by which the command waits. monotonic_ns() would not do: in a time namespace, it jumps
 * when a recording starts. */
static inline uint64_t now_ms(void) {
  return now_on(CLOCK_MONOTONIC) / 1000000;
}
