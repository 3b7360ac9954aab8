/* Computes under filters that kill for a return from a handler, or for a timer; and hands the
 * second on to a new program. */
#include "host.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static int forbid(unsigned number) {
  struct sock_filter code[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog filter = {sizeof code / sizeof *code, code};
  return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
         !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static void *work(void *unused) {
  burn(30000);
  mark(5);
  return unused;
}

int main(int argc, char **argv) {
  work(NULL);
  if (argc > 1)
    return report(20);
  if (!forbid(SYS_timer_create))
    return skip("seccomp is not offered");
  join(start(work, NULL));
  CHECK(forbid(SYS_rt_sigreturn));
  work(NULL);
  execl(argv[0], argv[0], "again", (char *)NULL);
  return 1;
}
