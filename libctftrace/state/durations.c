/* Turns ticks into nanoseconds; see durations.h. */
#include "libctftrace/state/durations.h"

#include <ctftrace/detail/record.h>

#include "libctftrace/state/process.h"

bool durations_are_used;

/* Until the frequency is fixed, it is measured again each time the recording's age has doubled.
 * No run is longer than that age, so none is off by more than a few readings' error. */
uint64_t duration_scale(uint64_t now, uint64_t *until) {
  static uint64_t good_until, origin, scale;
  struct trace_clock *clock = &process.recording.page->clock;
  *until = LOAD_ACQUIRE(good_until);
  if (now < *until && LOAD(origin) == clock->origin.ticks)
    return LOAD(scale);
  uint64_t found = 1e9 * (1ULL << CTFTRACE_SCALE_BITS) / (double)clock_frequency(clock);
  *until = LOAD(clock->frequency) ? UINT64_MAX : 2 * now - clock->origin.ticks;
  STORE(durations_are_used, true);
  STORE(scale, found);
  STORE(origin, clock->origin.ticks);
  STORE_RELEASE(good_until, *until);
  return found;
}

bool duration_is_known(uint64_t began) {
  return is_recording() && began >= process.recording.page->clock.origin.ticks;
}

uint64_t duration_between(uint64_t began, uint64_t now) {
  uint64_t until;
  return duration_is_known(began) && now > began
             ? ctftrace_scale_(now - began, duration_scale(now, &until))
             : 0;
}

uint64_t duration_now(void) {
  return thread_is_muted() ? 0 : process_ticks();
}
