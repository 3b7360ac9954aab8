/* Holds the samples against the process's CPU clock; see missed.h. */
#include "libctftrace/sampler/missed.h"

#include <time.h>

#include "common/base/sys.h"
#include "libctftrace/ring/layout.h"
#include "libctftrace/sampler/timers.h"

static uint64_t accounted_ns, missed_ns; /* The first is a reading of the clock, if all is well. */
static uint64_t suspect_ns, suspected_at_ns;

void missed_account(uint64_t cpu_ns) {
  ADD(accounted_ns, cpu_ns);
}

void missed_add(uint64_t cpu_ns) {
  ADD(missed_ns, cpu_ns);
}

uint64_t missed_take(void) {
  return __atomic_exchange_n(&missed_ns, 0, __ATOMIC_RELAXED);
}

/* 0 where a sandbox forbids asking. */
static uint64_t process_cpu_ns(void) {
  long time[2] = {0};
  sys_call(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, time);
  return time[0] * SECOND + time[1];
}

void missed_begin(void) {
  STORE(accounted_ns, process_cpu_ns() ?: INT64_MAX);
  suspect_ns = 0;
}

/* Each timer is off by about a period, either way: so this is three deviations and a margin. */
static uint64_t chance_in_periods(void) {
  uint64_t root = 1;
  while (root * root < timers_started())
    root += root / 8 + 1;
  return 3 * root + 4;
}

bool missed_look(uint64_t period_ns, bool is_last) {
  uint64_t clock = process_cpu_ns(), now = monotonic_ns();
  uint64_t behind_ns = clock - smaller(clock, LOAD(accounted_ns));
  if (behind_ns <= period_ns * chance_in_periods()) {
    suspect_ns = 0;
    return false;
  }
  if (is_last || !suspect_ns || now - suspected_at_ns >= SECOND) {
    uint64_t sure_ns = is_last ? behind_ns : smaller(behind_ns, suspect_ns);
    missed_account(sure_ns);
    missed_add(sure_ns);
    suspect_ns = behind_ns - sure_ns;
    suspected_at_ns = now;
  }
  return true;
}
