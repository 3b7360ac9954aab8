/* A child shares its parent's memory and thread-local storage, and both run at once. */
#include "host.h"
#include <sched.h>

static _Alignas(16) char stack[65536];
static int null;

static int write_often(void *unused) {
  for (int i = 0; i < 20000; i++)
    CHECK(write(null, "x", 1) == 1);
  return unused != NULL;
}

int main(void) {
  null = open("/dev/null", O_WRONLY);
  pid_t pid = clone(write_often, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
  for (int i = 0; i < 10000; i++) {
    CHECK(write(null, "y", 1) == 1);
    mark(1);
  }
  reap(pid);
  return report(10000);
}
