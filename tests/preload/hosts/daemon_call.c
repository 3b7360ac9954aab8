/* Calls daemon(), whose parent ends inside libc with no exit handler. */
#include "host.h"

int main(void) {
  int status;
  char folder[8];
  become_subreaper();
  pid_t pid = fork();
  if (pid == 0) {
    mark(100);
    CHECK(daemon(0, 0) == 0);
    CHECK(getsid(0) == getpid() && !strcmp(getcwd(folder, sizeof folder), "/"));
    puts("this goes nowhere");
    mark(100);
    exit(0);
  }
  reap(pid);
  CHECK(wait(&status) > 0 && status == 0);
  return report(200);
}
