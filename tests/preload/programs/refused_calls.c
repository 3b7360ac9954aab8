/* Makes each system call whose number it is given through syscall(), after an lseek() to that
 * number. A seccomp filter refuses them all with EDOM, so none has an effect. Argument I of call N
 * is the string "missing/N.I". */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "tests/preload/hosts/host.h"

enum { MARK = 0x5eed, LOW_WORD = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0 };

static void refuse_marked_calls(void) {
  struct sock_filter code[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[5]) + LOW_WORD),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, MARK, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof code / sizeof *code, code};
  CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
        !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
  CHECK(syscall(SYS_getpid, 0, 0, 0, 0, 0, (long)MARK) == -1 && errno == EDOM);
}

int main(int argc, char **argv) {
  refuse_marked_calls();
  for (int call = 1; call < argc; call++) {
    long number = atol(argv[call]);
    char a[5][256] = {""};
    for (int i = 0; i < 5; i++)
      sprintf(a[i], "missing/%ld.%d", number, i);
    lseek(-1, number, SEEK_SET);
    syscall(number, a[0], a[1], a[2], a[3], a[4], (long)MARK);
    CHECK(errno == EDOM);
    syscall(SYS_getpid, 0, 0, 0, 0, 0, 0L); /* Leaves no mark in the register. */
  }
  return 0;
}
