/* Forks from a timer's handler in the middle of write calls; its fork handlers allocate elsewhere.
 */
#include "host.h"
#include <sys/time.h>

static volatile sig_atomic_t forks, is_child;

static void handle(int signal) {
  if (is_child || forks == 20 || signal != SIGALRM)
    return;
  // NOLINTNEXTLINE(bugprone-signal-handler): _Fork is made for handlers.
  pid_t pid = _Fork();
  if (pid == 0)
    is_child = 1;
  else
    forks++;
}

static void in_fork(void) {
  mark(10);
}

int main(void) {
  int null = open("/dev/null", O_WRONLY), status;
  CHECK(pthread_atfork(in_fork, in_fork, in_fork) == 0);
  mark_in_child(10);
  signal(SIGALRM, handle);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
  while (!is_child && forks < 20)
    CHECK(write(null, "x", 1) == 1);
  mark(10);
  if (is_child)
    _exit(0);
  while (wait(&status) > 0)
    CHECK(status == 0);
  return report(40 + 210);
}
