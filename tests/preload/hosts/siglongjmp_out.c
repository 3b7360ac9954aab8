/* A timer's handler leaves a loop of write calls by siglongjmp, 200 times.
 * Only async-signal-safe calls are interrupted; markers follow each jump. */
#include "host.h"
#include <setjmp.h>
#include <sys/time.h>

static sigjmp_buf timeout;

static void expire(int sig) {
  siglongjmp(timeout, sig);
}

static void write_until_timeout(int sink) {
  struct itimerval once = {{0, 0}, {0, 100}};
  if (sigsetjmp(timeout, 1))
    return;
  setitimer(ITIMER_REAL, &once, NULL);
  for (;;)
    CHECK(write(sink, "x", 1) == 1);
}

int main(void) {
  int sink = open("/dev/null", O_WRONLY);
  signal(SIGALRM, expire);
  for (int i = 0; i < 200; i++) {
    write_until_timeout(sink);
    mark(1);
  }
  return report(200);
}
