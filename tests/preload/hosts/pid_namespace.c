/* Starts two containers in turn; in each, its child is process 1 and runs a program. */
#include "host.h"

static void contain(char *self) {
  if (!become_privileged(CLONE_NEWPID))
    exit(EXIT_SKIP);
  mark(10);
  pid_t pid = fork();
  if (pid == 0) {
    CHECK(getpid() == 1);
    mark(10);
    execl(self, self, "child", (char *)NULL);
    _exit(1);
  }
  reap(pid);
  exit(0);
}

int main(int argc, char **argv) {
  mark(10);
  if (argc > 1)
    return 0;
  for (int i = 0, status; i < 2; i++) {
    pid_t pid = fork();
    if (pid == 0)
      contain(argv[0]);
    CHECK(waitpid(pid, &status, 0) == pid);
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIP)
      return skip("pid namespaces are not allowed");
    CHECK(status == 0);
  }
  return report(70);
}
