/* A timer's handler switches between coroutines, in the middle of any call. */
#include "host.h"

#include <sys/time.h>
#include <ucontext.h>

enum { COUNT = 6, ROUNDS = 200, STACK_SIZE = 128 * 1024 };

static ucontext_t coroutines[COUNT], home;
static char stacks[COUNT][STACK_SIZE];
static volatile int current, finished;
static sigset_t timer_signal;
static int sink;

static void preempt(int signal) {
  (void)signal;
  int saved_errno = errno, before = current;
  current = (before + 1) % COUNT;
  swapcontext(&coroutines[before], &coroutines[current]);
  errno = saved_errno;
}

static void work(void) {
  for (int round = 0; round < ROUNDS; round++) {
    mark(1);
    sigprocmask(SIG_UNBLOCK, &timer_signal, NULL);
    for (int i = 0; i < 100; i++)
      CHECK(write(sink, "x", 1) == 1);
    sigprocmask(SIG_BLOCK, &timer_signal, NULL);
  }
  if (++finished == COUNT)
    setcontext(&home);
  sigprocmask(SIG_UNBLOCK, &timer_signal, NULL);
  for (;;)
    pause();
}

int main(void) {
  sink = open("/dev/null", O_WRONLY);
  sigaddset(&timer_signal, SIGALRM);
  sigprocmask(SIG_BLOCK, &timer_signal, NULL);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = preempt}, NULL);
  for (int i = 0; i < COUNT; i++) {
    getcontext(&coroutines[i]);
    coroutines[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = STACK_SIZE};
    makecontext(&coroutines[i], work, 0);
  }
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
  swapcontext(&home, &coroutines[0]);
  return report(COUNT * ROUNDS);
}
