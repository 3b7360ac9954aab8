/* Threads, and signal handlers that interrupt them, make runs with the same number at both ends.
 * Prints how many had its two low bits set. */
#include <ctftrace.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

enum { THREADS = 4, ROUNDS = 20000 };

static uint32_t last_number, picked;

static void run_twice(int signal) {
  (void)signal;
  uint32_t n = __atomic_add_fetch(&last_number, 1, __ATOMIC_RELAXED);
  TRACE_ASYNC_BEGIN(app, call, n, (u32, n, n));
  TRACE_BEGIN(app, step, (u32, n, n));
  TRACE_END(app, step, (u32, last, n));
  TRACE_ASYNC_END(app, call, n, (u32, last, n));
  __atomic_add_fetch(&picked, n % 4 == 3 ? 2 : 0, __ATOMIC_RELAXED);
}

static void *work(void *signals) {
  pthread_sigmask(SIG_UNBLOCK, signals, NULL);
  for (int i = 0; i < ROUNDS; i++)
    run_twice(0);
  pthread_sigmask(SIG_BLOCK, signals, NULL);
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  sigset_t alarms;
  sigemptyset(&alarms);
  sigaddset(&alarms, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &alarms, NULL);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = run_twice}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, work, &alarms);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  printf("%u\n", picked);
  return 0;
}
