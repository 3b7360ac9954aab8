/* Becomes user 65534 and runs a shell, whose loader must not complain.
 * That user may be unable to read a preloaded library or to write a trace. */
#include "host.h"

int main(void) {
  mark(100);
  become_nobody();
  CHECK(chdir("/") == 0);
  int ends[2], saved = dup(2);
  CHECK(pipe2(ends, O_NONBLOCK) == 0 && dup2(ends[1], 2) == 2);
  int status = system("true");
  pid_t pid = fork();
  if (pid == 0) {
    execl("/bin/true", "true", (char *)NULL);
    _exit(1);
  }
  reap(pid);
  char said[4096] = "";
  CHECK(dup2(saved, 2) == 2 && status == 0);
  CHECK(read(ends[0], said, sizeof said - 1) < 0 || !strstr(said, "ld.so"));
  return report(100);
}
