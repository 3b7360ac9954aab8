/* The main thread leaves by the exit system call, and another does the rest. */
#include "host.h"

#include <sys/syscall.h>

static pthread_t first;

static void *finish(void *unused) {
  join(first);
  mark(50);
  exit(report(60));
  return unused;
}

int main(void) {
  mark(10);
  first = pthread_self();
  start(finish, NULL);
  return (int)syscall(SYS_exit, 0);
}
