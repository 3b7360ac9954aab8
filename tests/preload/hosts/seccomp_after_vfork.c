/* A child that shares its memory takes a filter that kills for statx, and execs. The next has none.
 */
#include "host.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static struct sock_filter code[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_statx, 0, 1),
    BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
    BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
};

static int run_confined(void *unused) {
  (void)unused;
  CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
  CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code}));
  return execl("/bin/true", "true", NULL);
}

static int run_free(void *program) {
  return execl(program, program, "again", NULL);
}

int main(int argc, char **argv) {
  static _Alignas(16) char stack[256 * 1024];
  mark(10);
  if (argc > 1)
    return 0;
  reap(clone(run_confined, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL));
  reap(clone(run_free, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, argv[0]));
  return report(20);
}
