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

/* The counter may start again from 0, as after a suspend. The clock is the counter plus an offset,
 * which then moves. Any process may write these at any moment, so each is of use on its own. */
struct counter_watch {
  uint64_t offset;
  uint64_t checked_ticks, checked_ns; /* The latest comparison with the monotonic clock found: */
  uint64_t skew;                      /* ticks beyond what the frequency accounts for, */
  uint64_t wall_lead_ns;              /* the wall clock less the monotonic one, */
  uint64_t early_frequency;           /* and this, until the frequency is fixed. */
};

/* Shared by all processes of a recording, so that their events keep their order. */
struct trace_clock {
  struct counter_watch watch;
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

/* Compares the counter with the monotonic clock, and moves the offset if it has jumped. */
uint64_t clock_check(struct trace_clock *clock);

static inline uint64_t clock_offset(const struct trace_clock *clock) {
  return __atomic_load_n(&clock->watch.offset, __ATOMIC_RELAXED);
}

/* Of a clock that counts cycles. One test finds both a step back and that a check is due. */
static inline uint64_t clock_cycles(struct trace_clock *clock) {
  enum { TICKS_BETWEEN_CHECKS = 1 << 26 };
  uint64_t ticks = ctftrace_cycles_() + clock_offset(clock);
  uint64_t since = ticks - __atomic_load_n(&clock->watch.checked_ticks, __ATOMIC_RELAXED);
  return CTFTRACE_LIKELY_(since < TICKS_BETWEEN_CHECKS) ? ticks : clock_check(clock);
}

struct clock_pair clock_read_pair(const struct trace_clock *clock);

/* Ticks a second. In the first second this is measured over the time so far, which places every
 * event so far to within the error of one reading. */
uint64_t clock_frequency(struct trace_clock *clock);

/* Works for any sizes whose result fits. */
uint64_t ticks_to_ns(uint64_t ticks, uint64_t frequency);
