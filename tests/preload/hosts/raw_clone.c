/* Makes children with clone() and with the bare system call, so no fork handler runs. */
#include "host.h"
#include <sched.h>
#include <sys/syscall.h>

static _Alignas(16) char stack[32768];

static int copy(void *unused) {
  mark(100);
  return unused != NULL;
}

static int borrow(void *program) {
  close(0);
  execl(program, program, "child", (char *)NULL);
  return 1;
}

int main(int argc, char **argv) {
  mark(100);
  if (argc > 1)
    return 0;
  reap(clone(copy, stack + sizeof stack, SIGCHLD, NULL));
  reap(clone(borrow, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, argv[0]));
#ifdef __s390__
  pid_t pid = syscall(SYS_clone, 0, SIGCHLD, 0, 0, 0);
#else
  pid_t pid = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
#endif
  mark(100);
  if (pid == 0)
    syscall(SYS_exit_group, 0);
  reap(pid);
  return report(500);
}
