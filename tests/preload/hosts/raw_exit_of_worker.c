/* A thread leaves by the exit system call, and then the main one by pthread_exit. */
#include "host.h"

#include <sys/syscall.h>

static void *work(void *unused) {
  mark(10);
  syscall(SYS_exit, 0);
  return unused;
}

int main(void) {
  join(start(work, NULL));
  report(10);
  pthread_exit(NULL);
}
