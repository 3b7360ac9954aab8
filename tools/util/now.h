/* The clock by which the command waits. monotonic_ns() would not do: in a time namespace, it jumps
 * when a recording starts. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline uint64_t now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
