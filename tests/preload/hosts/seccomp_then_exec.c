/* Runs itself again under a filter that kills for calls which the program never makes.
 * The new program inherits the filter, and has no way to ask what it forbids. */
#include "host.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define ON(name, action) \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)
#define KILL(name) ON(name, SECCOMP_RET_KILL_PROCESS)

int main(int argc, char **argv) {
  struct sock_filter code[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)), KILL(ftruncate),
      KILL(mkdirat), KILL(getdents64), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog filter = {sizeof code / sizeof *code, code};
  if (argc > 1)
    return report(100);
  mark(100);
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
    return skip("seccomp is not offered");
  execl(argv[0], argv[0], "child", (char *)NULL);
  return 1;
}
