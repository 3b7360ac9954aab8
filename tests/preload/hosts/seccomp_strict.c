/* A child enters strict seccomp, which leaves it read, write and exit, and no cycle counter. */
#include "host.h"
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

int main(void) {
  int ends[2], status;
  char byte;
  CHECK(pipe(ends) == 0);
  mark(100);
  pid_t pid = fork();
  if (pid == 0) {
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT))
      _exit(EXIT_SKIP);
    syscall(SYS_exit, write(ends[1], "x", 1) != 1);
  }
  CHECK(waitpid(pid, &status, 0) == pid && WIFEXITED(status));
  if (WEXITSTATUS(status) == EXIT_SKIP)
    return skip("strict seccomp is not offered");
  CHECK(status == 0 && read(ends[0], &byte, 1) == 1);
  return report(100);
}
