/* Starts after unshare(CLONE_NEWPID) without a fork. It can have no thread, and any child but its
 * own would become process 1 and take the namespace down with it. */
#include "host.h"

int main(int argc, char **argv) {
  if (argc == 1) {
    if (!become_privileged(CLONE_NEWPID))
      return skip("pid namespaces are not allowed");
    start_again(argv[0]);
  }
  mark(10);
  pid_t pid = fork();
  if (pid == 0) {
    CHECK(getpid() == 1);
    mark(10);
    mark_in_child(10);
    exit(0);
  }
  reap(pid);
  check_childless();
  mark(10);
  return report(40);
}
