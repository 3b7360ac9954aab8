/* Profiles itself with SIGPROF and SIGVTALRM. It gets its signals, and they show its own code. */
#include "host.h"
#include <sys/time.h>

static volatile int ticks[2], foreign_stacks;
static char *top;

static void count(int signal, siginfo_t *info, void *context) {
  char here;
  (void)context;
  CHECK(info->si_code == SI_KERNEL);
  ticks[signal == SIGPROF]++;
  foreign_stacks += (size_t)(top - &here) > 1 << 17;
}

int main(void) {
  struct sigaction action = {.sa_sigaction = count, .sa_flags = SA_SIGINFO}, seen;
  struct itimerval period = {{0, 10000}, {0, 10000}}, left;
  top = __builtin_frame_address(0);
  CHECK(!sigaction(SIGPROF, &action, &seen) && seen.sa_handler == SIG_DFL);
  CHECK(!sigaction(SIGVTALRM, &action, NULL));
  CHECK(!setitimer(ITIMER_PROF, &period, &left) && !left.it_interval.tv_usec);
  CHECK(!setitimer(ITIMER_VIRTUAL, &period, NULL));
  alarm(20);
  while (ticks[0] < 10 || ticks[1] < 10)
    burn(1000);
  CHECK(!foreign_stacks && !getitimer(ITIMER_PROF, &left) && left.it_interval.tv_usec == 10000);
  mark(10);
  return report(10);
}
