/* Defines clock_gettime, as a test harness does, and counts its calls. */
#include "host.h"

#include <time.h>

static long calls;

int clock_gettime(clockid_t clock, struct timespec *now) {
  (void)clock;
  *now = (struct timespec){.tv_sec = __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED)};
  return 0;
}

int main(void) {
  struct timespec now;
  mark(5000);
  CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0 && now.tv_sec == 1);
  return report(5000);
}
