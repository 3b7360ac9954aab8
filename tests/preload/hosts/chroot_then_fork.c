/* Locks itself into an empty folder, then starts a thread and forks, as servers do.
 * No path that it knew before leads anywhere. */
#include "host.h"
#include <sys/stat.h>

static void *work(void *arg) {
  mark(100);
  return arg;
}

int main(void) {
  if (!become_privileged(0))
    return skip("user namespaces are not allowed");
  mark(100);
  CHECK(mkdir("jail", 0755) == 0 && chdir("jail") == 0);
  if (chroot(".") != 0)
    return skip("chroot is not allowed");
  join(start(work, NULL));
  mark_in_child(100);
  CHECK(rmdir("/dev") == -1 && rmdir("/tmp") == -1);
  return report(300);
}
