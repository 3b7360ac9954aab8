/* Two threads in each of two processes write the time of day, while mock_counter.c restarts the
 * counter: after so many steps of 50 ms as the argument says, and again five later. */
#include <ctftrace.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long restart_at;

static uint64_t wall_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void tell_time(void) {
  TRACE_INSTANT(app, now, (u64, wall, wall_ns()));
}

static void *run(void *restarts) {
  for (long step = 0; step < restart_at + 10; step++) {
    tell_time();
    TRACE_SCOPE(app, step);
    if (restarts && (step == restart_at || step == restart_at + 5))
      raise(SIGWINCH);
    usleep(50000);
  }
  tell_time();
  return NULL;
}

int main(int argc, char **argv) {
  restart_at = atol(argv[argc - 1]);
  pid_t child = fork();
  pthread_t thread;
  pthread_create(&thread, NULL, run, NULL);
  run(child ? &thread : NULL);
  pthread_join(thread, NULL);
  return child && wait(NULL) < 0;
}
