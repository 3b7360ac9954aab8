/* Sets the handler of SIGUSR2 with each of the older functions, and must read back just that. */
#include "host.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static volatile sig_atomic_t handled;

static void handle(int signal) {
  handled += signal == SIGUSR2;
}

static struct sigaction current(void) {
  struct sigaction action;
  CHECK(sigaction(SIGUSR2, NULL, &action) == 0);
  return action;
}

int main(void) {
  CHECK(current().sa_handler == SIG_DFL && signal(SIGUSR2, SIG_ERR) == SIG_ERR);
  CHECK(signal(SIGUSR2, handle) == SIG_DFL && current().sa_flags & SA_RESTART);
  CHECK(siginterrupt(SIGUSR2, 1) == 0 && !(current().sa_flags & SA_RESTART));
  CHECK(sigset(SIGUSR2, SIG_HOLD) == handle && raise(SIGUSR2) == 0 && handled == 0);
  CHECK(sigset(SIGUSR2, handle) == SIG_HOLD && handled == 1);
  CHECK(sigignore(SIGUSR2) == 0 && raise(SIGUSR2) == 0 && handled == 1);
  CHECK(sysv_signal(SIGUSR2, handle) == SIG_IGN && raise(SIGUSR2) == 0 && handled == 2);
  CHECK(current().sa_handler == SIG_DFL);
  mark(100);
  return report(100);
}
