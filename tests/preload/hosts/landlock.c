/* Gives up making and writing files with Landlock, then starts a thread. */
#include "host.h"
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static void *work(void *arg) {
  mark(100);
  return arg;
}

int main(void) {
  struct landlock_ruleset_attr denied = {
      .handled_access_fs = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG |
                           LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE};
  mark(100);
  long rules = syscall(SYS_landlock_create_ruleset, &denied, sizeof denied, 0);
  if (rules < 0)
    return skip("Landlock is not offered");
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(syscall(SYS_landlock_restrict_self, rules, 0) == 0);
  join(start(work, NULL));
  return report(200);
}
