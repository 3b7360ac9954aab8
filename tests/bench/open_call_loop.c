/* Prints the nanoseconds of thread time that the note of a call in progress adds to a wrapper, at
 * best: the same wrapper is timed with the note, and with only the clock read that it includes. */
#include <stdio.h>
#include <time.h>

#include <ctftrace.h>

#include "libctftrace/event/calls.h"

#define ROUNDS 30
#define CALLS 100000

static __attribute__((noipa)) long real_call(int fd) {
  return fd;
}

CTFTRACE_SITE_HERE_(site, CTFTRACE_AS_(INSTANT, 0), "bench:_call",
                    CTFTRACE_ROWS_(, CTFTRACE_GIVEN, (i32, fd, ), ()));

static __attribute__((noipa)) uint64_t without_note(int fd) {
  if (!ctftrace_on_(site))
    return 0;
  uint64_t began = ctftrace_hook_now();
  return real_call(fd) + ctftrace_hook_elapsed(began);
}

static __attribute__((noipa)) uint64_t with_note(int fd) {
  if (!ctftrace_on_(site))
    return 0;
  struct call_ticket ticket = call_begin(site, CALL_PLAIN, fd, __builtin_return_address(0));
  long ret = real_call(fd);
  call_end(ticket);
  return ret + ctftrace_hook_elapsed(ticket.began);
}

static double best_ns(uint64_t (*wrapper)(int), double best) {
  struct timespec began, now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &began);
  for (int i = 0; i < CALLS; i++)
    wrapper(i);
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  double each = ((now.tv_sec - began.tv_sec) * 1e9 + (now.tv_nsec - began.tv_nsec)) / CALLS;
  return each < best ? each : best;
}

int main(void) {
  double with = 1e18, without = 1e18;
  for (int round = 0; round < ROUNDS; round++) {
    without = best_ns(without_note, without);
    with = best_ns(with_note, with);
  }
  printf("%f\n", with - without);
  return !own()->wiped->activity;
}
