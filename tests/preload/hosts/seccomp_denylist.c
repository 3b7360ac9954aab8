/* Forbids opening files and sockets, on pain of death, and then starts a thread. */
#include "host.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define ON(name, action) \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)
#define KILL(name) ON(name, SECCOMP_RET_KILL_PROCESS)

static void *work(void *arg) {
  mark(100);
  return arg;
}

int main(void) {
  struct sock_filter code[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      KILL(openat),
      KILL(socket),
      KILL(mkdirat),
      KILL(unlinkat),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog filter = {sizeof code / sizeof *code, code};
  mark(100);
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
    return skip("seccomp is not offered");
  join(start(work, NULL));
  mark(100);
  return report(300);
}
