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
  sys_random(clock->uuid, sizeof clock->uuid);
}

/* An interrupt may fall between two reads, so the tightest of a few tries is kept. */
struct clock_pair clock_read_pair(const struct trace_clock *clock) {
  struct clock_pair best = {0};
  uint64_t tightest = UINT64_MAX;
  for (int i = 0; i < 8; i++) {
    uint64_t before = monotonic_ns(), cycles = clock->counts_cycles ? ctftrace_cycles_() : 0;
    uint64_t wall = kernel_clock_ns(CLOCK_REALTIME), gap = monotonic_ns() - before;
    if (gap < tightest) {
      tightest = gap;
      uint64_t middle = before + gap / 2;
      best = (struct clock_pair){clock->counts_cycles ? cycles : middle, middle, wall};
    }
  }
  return best;
}

uint64_t clock_frequency(struct trace_clock *clock) {
  uint64_t fixed = __atomic_load_n(&clock->frequency, __ATOMIC_RELAXED);
  if (fixed)
    return fixed;
  struct clock_pair now = clock_read_pair(clock);
  if (now.ticks <= clock->origin.ticks || now.monotonic_ns <= clock->origin.monotonic_ns)
    return SECOND;
  uint64_t window = now.monotonic_ns - clock->origin.monotonic_ns;
  uint64_t measured =
      (uint64_t)((double)(now.ticks - clock->origin.ticks) / (double)window * 1e9) + 1;
  if (window >= SECOND && !__atomic_compare_exchange_n(&clock->frequency, &fixed, measured, false,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    return fixed;
  return measured;
}

uint64_t ticks_to_ns(uint64_t ticks, uint64_t frequency) {
  return ticks / frequency * SECOND +
         (uint64_t)((double)(ticks % frequency) * 1e9 / (double)frequency);
}
