/* Children end by quick_exit, err, a signal and abort, straight after their last marker. */
#include "host.h"
#include <err.h>

static void last_words(void) {
  mark(10);
}

static int status_after(int way) {
  int status;
  pid_t pid = fork();
  if (pid == 0) {
    CHECK(at_quick_exit(last_words) == 0 && close(2) == 0);
    mark(10);
    if (way == 0)
      quick_exit(3);
    if (way == 1)
      errx(4, "an error");
    raise(way == 2 ? SIGTERM : 0);
    abort();
  }
  CHECK(waitpid(pid, &status, 0) == pid);
  return status;
}

int main(void) {
  CHECK(status_after(0) == 3 << 8 && status_after(1) == 4 << 8);
  CHECK(WTERMSIG(status_after(2)) == SIGTERM && WTERMSIG(status_after(3)) == SIGABRT);
  return report(50);
}
