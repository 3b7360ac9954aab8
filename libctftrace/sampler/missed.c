/* Holds the samples against the process's CPU clock; see missed.h. */
#include "libctftrace/sampler/missed.h"

#include <time.h>

#include "common/base/sys.h"
#include "libctftrace/sampler/timers.h"
#include "libctftrace/state/process.h"

static uint64_t accounted_ns, missed_ns; /* The first is a reading of the clock, if all is well. */
static uint64_t suspect_ns, suspected_at_ns;
static bool is_counting;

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
  uint64_t clock = process_cpu_ns();
  STORE(accounted_ns, clock);
  is_counting = clock;
  suspect_ns = 0;
}

static uint64_t rough_root(uint64_t number) {
  uint64_t root = 1;
  while (root < number / root)
    root += root / 8 + 1;
  return root;
}

/* Each timer is off by about a period, either way: so this is three deviations and a margin. */
static bool is_beyond_chance(int64_t behind_ns, uint64_t period_ns) {
  return behind_ns > (int64_t)(period_ns * (3 * rough_root(timers_started()) + 4));
}

static int64_t time_behind(void) {
  uint64_t clock = process_cpu_ns();
  return clock && is_counting ? (int64_t)(clock - LOAD(accounted_ns)) : 0;
}

bool missed_look(uint64_t period_ns) {
  int64_t behind_ns = time_behind();
  uint64_t now = monotonic_ns();
  if (!is_beyond_chance(behind_ns, period_ns)) {
    suspect_ns = 0;
    return false;
  }
  if (!suspect_ns || now - suspected_at_ns >= SECOND) {
    uint64_t sure_ns = smaller(behind_ns, suspect_ns);
    missed_account(sure_ns);
    missed_add(sure_ns);
    suspect_ns = behind_ns - sure_ns;
    suspected_at_ns = now;
  }
  return true;
}

/* A short process cannot tell bad luck from a cause, such as a busy scheduler that runs it only
 * between ticks. The sum over the recording can. */
static bool are_all_behind(int64_t behind_ns, uint64_t period_ns) {
  struct page *page = process.recording.page;
  int64_t sum_ns = (int64_t)ADD(page->cpu_behind_ns, behind_ns);
  uint64_t chance_ns = period_ns * (rough_root(ADD(page->cpu_endings, 1)) + 8);
  if (behind_ns <= 0 || sum_ns <= (int64_t)chance_ns)
    return false;
  ADD(page->cpu_behind_ns, -behind_ns);
  return true;
}

void missed_settle(uint64_t period_ns) {
  int64_t behind_ns = time_behind();
  missed_account(behind_ns);
  suspect_ns = 0;
  /* A sample that came after its time had been counted as missed is not to hide others' losses. */
  if (is_beyond_chance(behind_ns, period_ns) ||
      (!is_beyond_chance(-behind_ns, period_ns) && are_all_behind(behind_ns, period_ns)))
    missed_add(behind_ns);
}
