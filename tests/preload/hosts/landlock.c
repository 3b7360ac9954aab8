/* Gives up making and writing files with Landlock, then starts a thread. */
#include "host.h"

/* Headers before Linux 5.13 lack these. */
enum { CREATE_RULESET = 444, RESTRICT_SELF = 446 };
enum { WRITE_FILE = 1 << 1, REMOVE_FILE = 1 << 5, MAKE_DIR = 1 << 7, MAKE_REG = 1 << 8 };

static void *work(void *arg) {
  mark(100);
  return arg;
}

int main(void) {
  unsigned long long denied = WRITE_FILE | MAKE_REG | MAKE_DIR | REMOVE_FILE;
  mark(100);
  long rules = syscall(CREATE_RULESET, &denied, sizeof denied, 0);
  if (rules < 0)
    return skip("Landlock is not offered");
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(syscall(RESTRICT_SELF, rules, 0) == 0);
  join(start(work, NULL));
  return report(200);
}
