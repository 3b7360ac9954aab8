/* Takes a mount namespace of its own, enters it again with setns, and hides /dev/shm in it. */
#include "host.h"
#include <sys/mount.h>

int main(void) {
  mark(100);
  if (!become_privileged(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL))
    return skip("mount namespaces are not allowed");
  CHECK(setns(open("/proc/self/ns/mnt", O_RDONLY), CLONE_NEWNS) == 0);
  CHECK(mount("none", "/dev/shm", "tmpfs", 0, NULL) == 0);
  mark_in_child(100);
  return report(200);
}
