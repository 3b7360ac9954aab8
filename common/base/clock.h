/* The trace clock: the cycle counter where the kernel trusts it, else the monotonic clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <ctftrace/inline.h>

#define MILLISECOND 1000000ULL
#define SECOND 1000000000ULL

/* One moment on three clocks. */
struct clock_pair {
  uint64_t ticks, monotonic_ns, wall_ns;
};

/* Shared by all processes of a recording, so that their events keep their order. */
struct trace_clock {
  struct clock_pair origin;
  uint64_t frequency; /* 0 until the recording is a second old; then fixed for good. */
  uint8_t uuid[16];
  uint32_t counts_cycles, unused;
};

enum clock_choice { CLOCK_CHOICE_AUTO, CLOCK_CHOICE_CYCLES, CLOCK_CHOICE_MONOTONIC };

/* Takes a few microseconds: nothing here sleeps. */
void clock_start(struct trace_clock *clock, enum clock_choice choice);

/* For a process that comes to a recording, or to another time namespace. */
void clock_join(const struct trace_clock *clock);

/* After either of those, it is the same in all time namespaces. */
uint64_t monotonic_ns(void);

static inline uint64_t clock_ticks(bool counts_cycles) {
  return counts_cycles ? ctftrace_cycles_() : monotonic_ns();
}

struct clock_pair clock_read_pair(const struct trace_clock *clock);

/* Ticks a second. In the first second this is measured over the time so far, which places every
 * event so far to within the error of one reading. */
uint64_t clock_frequency(struct trace_clock *clock);

/* Works for any sizes whose result fits. */
uint64_t ticks_to_ns(uint64_t ticks, uint64_t frequency);
