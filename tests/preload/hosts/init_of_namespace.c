/* Starts as process 1 of a container, and waits until no child is left. */
#include "host.h"

int main(int argc, char **argv) {
  if (argc > 1) {
    CHECK(getpid() == 1);
    return report(mark_and_adopt());
  }
  if (!become_privileged(CLONE_NEWPID))
    return skip("pid namespaces are not allowed");
  pid_t pid = fork();
  if (pid == 0)
    start_again(argv[0]);
  reap(pid);
  return 0;
}
