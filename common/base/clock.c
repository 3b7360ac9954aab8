/* Picks and calibrates the trace clock. */
#include "common/base/clock.h"

#include <fcntl.h>
#include <string.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "common/base/vdso.h"

#if defined(__x86_64__) || defined(__i386__)
#define COUNTER_SOURCE "tsc\n"
#elif defined(__aarch64__)
#define COUNTER_SOURCE "arch_sys_counter\n"
#endif

#define LOAD_SHARED(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define STORE_SHARED(field, value) __atomic_store_n(&(field), (value), __ATOMIC_RELAXED)

/* How far this process's time namespace is ahead. */
static uint64_t namespace_offset_ns;

uint64_t monotonic_ns(void) {
  return kernel_clock_ns(CLOCK_MONOTONIC) - __atomic_load_n(&namespace_offset_ns, __ATOMIC_RELAXED);
}

/* Reads a signed number after any blanks. */
static uint64_t take_integer(const char **at) {
  *at += strspn(*at, " ");
  bool negative = **at == '-';
  uint64_t value = 0;
  for (*at += negative; **at >= '0' && **at <= '9'; ++*at)
    value = value * 10 + (**at - '0');
  return negative ? -value : value;
}

/* The file starts with "monotonic SECONDS NANOSECONDS". */
static void read_namespace_offset(void) {
  char text[64] = {0};
  sys_read_file(AT_FDCWD, "/proc/self/timens_offsets", text, sizeof text - 1);
  const char *at = strchr(text, ' ');
  if (!at)
    return;
  uint64_t seconds = take_integer(&at);
  __atomic_store_n(&namespace_offset_ns, seconds * SECOND + take_integer(&at), __ATOMIC_RELAXED);
}

/* No namespace moves the wall clock, so most processes need not look. */
void clock_join(const struct trace_clock *clock) {
  uint64_t moved = (kernel_clock_ns(CLOCK_REALTIME) - monotonic_ns()) -
                   (clock->origin.wall_ns - clock->origin.monotonic_ns);
  if (moved + MILLISECOND > 2 * MILLISECOND)
    read_namespace_offset();
}

static bool wants_cycles(enum clock_choice choice) {
#ifdef COUNTER_SOURCE
  char source[32] = {0};
  if (choice != CLOCK_CHOICE_AUTO)
    return choice == CLOCK_CHOICE_CYCLES;
  sys_read_file(AT_FDCWD, "/sys/devices/system/clocksource/clocksource0/current_clocksource",
                source, sizeof source - 1);
  return !strcmp(source, COUNTER_SOURCE);
#else
  if (choice == CLOCK_CHOICE_CYCLES)
    log_line("CTFTRACE_CLOCK=tsc: this machine has no cycle counter; using the monotonic clock");
  return false;
#endif
}

void clock_start(struct trace_clock *clock, enum clock_choice choice) {
  *clock = (struct trace_clock){.counts_cycles = wants_cycles(choice)};
  clock->frequency = clock->counts_cycles ? 0 : SECOND;
  read_namespace_offset();
  clock->origin = clock_read_pair(clock);
  clock->watch.checked_ticks = clock->origin.ticks;
  sys_random(clock->uuid, sizeof clock->uuid);
}

/* An interrupt may fall between two reads, so the tightest of a few tries is kept. */
static struct clock_pair read_pair(bool counts_cycles, uint64_t offset) {
  struct clock_pair best = {0};
  uint64_t tightest = UINT64_MAX;
  for (int i = 0; i < 8; i++) {
    uint64_t before = monotonic_ns(), cycles = counts_cycles ? ctftrace_cycles_() + offset : 0;
    uint64_t wall = kernel_clock_ns(CLOCK_REALTIME), gap = monotonic_ns() - before;
    if (gap < tightest) {
      tightest = gap;
      uint64_t middle = before + gap / 2;
      best = (struct clock_pair){counts_cycles ? cycles : middle, middle, wall};
    }
  }
  return best;
}

struct clock_pair clock_read_pair(const struct trace_clock *clock) {
  return read_pair(clock->counts_cycles, clock_offset(clock));
}

/* 0 where no time has passed. */
static uint64_t frequency_between(struct clock_pair from, struct clock_pair to) {
  if (to.ticks <= from.ticks || to.monotonic_ns <= from.monotonic_ns)
    return 0;
  return (uint64_t)((double)(to.ticks - from.ticks) /
                    (double)(to.monotonic_ns - from.monotonic_ns) * 1e9) +
         1;
}

/* Returns the one that holds. */
static uint64_t fix_frequency(struct trace_clock *clock, uint64_t measured) {
  uint64_t fixed = 0;
  return __atomic_compare_exchange_n(&clock->frequency, &fixed, measured, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED)
             ? measured
             : fixed;
}

static uint64_t known_frequency(const struct trace_clock *clock) {
  return LOAD_SHARED(clock->frequency) ?: LOAD_SHARED(clock->watch.early_frequency);
}

static int64_t ticks_in(int64_t ns, uint64_t frequency) {
  return (int64_t)((double)ns * 1e-9 * (double)frequency);
}

static uint64_t nominal_ticks(const struct trace_clock *clock, struct clock_pair now,
                              uint64_t frequency) {
  return clock->origin.ticks +
         ticks_in((int64_t)(now.monotonic_ns - clock->origin.monotonic_ns), frequency);
}

/* It spins, as a sleep may be forbidden here. */
static uint64_t measure_frequency(void) {
  struct clock_pair from = read_pair(true, 0);
  while (monotonic_ns() - from.monotonic_ns < 2 * MILLISECOND)
    continue;
  return frequency_between(from, read_pair(true, 0));
}

/* How many ticks the clock has lost since the latest check, modulo 2^64: 0, unless the counter has
 * jumped. Time keeping may slew the monotonic clock by a twelfth, and a time namespace may move it
 * ahead of the wall clock. It stands still in a suspend, whose length the wall clock tells, and
 * through which the counter may run on. */
static uint64_t ticks_lost(struct trace_clock *clock, struct clock_pair now) {
  const int64_t slack_ns = 10 * MILLISECOND;
  const struct counter_watch *watch = &clock->watch;
  const struct clock_pair *origin = &clock->origin;
  int64_t passed_ns =
      (int64_t)(now.monotonic_ns - (LOAD_SHARED(watch->checked_ns) ?: origin->monotonic_ns));
  int64_t slept_ns =
      (int64_t)(now.wall_ns - now.monotonic_ns -
                (LOAD_SHARED(watch->wall_lead_ns) ?: origin->wall_ns - origin->monotonic_ns));
  uint64_t frequency = known_frequency(clock);
  if (!frequency && now.ticks < origin->ticks && passed_ns > 0)
    frequency = measure_frequency();
  int64_t behind =
      (int64_t)(nominal_ticks(clock, now, frequency) + LOAD_SHARED(watch->skew) - now.ticks);
  bool went_back = now.ticks < LOAD_SHARED(watch->checked_ticks);
  int64_t slack = ticks_in(slack_ns + passed_ns / 8, frequency);
  if (!frequency || passed_ns < 0 || (slept_ns < -slack_ns && !went_back) ||
      (behind <= slack && behind >= -slack))
    return 0;
  fix_frequency(clock, frequency);
  int64_t slept = slept_ns > 0 ? ticks_in(slept_ns, frequency) : 0;
  bool ran_on = behind < 0 && -behind <= slept + slept / 8 + slack;
  return ran_on ? 0 : behind + slept;
}

static void note_check(struct trace_clock *clock, struct clock_pair now) {
  struct counter_watch *watch = &clock->watch;
  uint64_t age_ns = now.monotonic_ns - clock->origin.monotonic_ns,
           fixed = LOAD_SHARED(clock->frequency);
  if (fixed)
    STORE_SHARED(watch->skew, now.ticks - nominal_ticks(clock, now, fixed));
  else if (age_ns >= SECOND)
    fix_frequency(clock, frequency_between(clock->origin, now));
  else if (age_ns >= 10 * MILLISECOND)
    STORE_SHARED(watch->early_frequency, frequency_between(clock->origin, now));
  STORE_SHARED(watch->wall_lead_ns, now.wall_ns - now.monotonic_ns);
  STORE_SHARED(watch->checked_ns, now.monotonic_ns);
  STORE_SHARED(watch->checked_ticks, now.ticks);
}

/* Of all who see a jump, the first to move the offset wins, and the others start over. */
static struct clock_pair checked_pair(struct trace_clock *clock) {
  enum { MOST_TRIES = 16 };
  uint64_t offset = clock_offset(clock);
  for (int tries = 0; tries < MOST_TRIES && clock->counts_cycles; tries++) {
    struct clock_pair now = read_pair(true, offset);
    uint64_t lost = ticks_lost(clock, now);
    if (__atomic_compare_exchange_n(&clock->watch.offset, &offset, offset + lost, false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
      now.ticks += lost;
      note_check(clock, now);
      return now; /* A later reading might come after another jump. */
    }
  }
  return clock_read_pair(clock);
}

uint64_t clock_check(struct trace_clock *clock) {
  return checked_pair(clock).ticks;
}

uint64_t clock_frequency(struct trace_clock *clock) {
  uint64_t fixed = LOAD_SHARED(clock->frequency);
  if (fixed)
    return fixed;
  struct clock_pair now = checked_pair(clock);
  uint64_t measured = LOAD_SHARED(clock->frequency) ?: frequency_between(clock->origin, now);
  if (measured && now.monotonic_ns - clock->origin.monotonic_ns >= SECOND)
    return fix_frequency(clock, measured);
  return measured ?: SECOND;
}

uint64_t ticks_to_ns(uint64_t ticks, uint64_t frequency) {
  return ticks / frequency * SECOND +
         (uint64_t)((double)(ticks % frequency) * 1e9 / (double)frequency);
}
