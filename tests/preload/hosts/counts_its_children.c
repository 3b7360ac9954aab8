/* Hears of its own children and of no others, however it asks. */
#include "host.h"

static volatile sig_atomic_t heard;

static void hear(int signal) {
  heard += signal == SIGCHLD;
}

int main(int argc, char **argv) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGCHLD);
  if (argc == 1) {
    /* So a signal from before main() is still pending there. */
    CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0);
    start_again(argv[0]);
  }
  CHECK(signal(SIGCHLD, hear) != SIG_ERR && sigprocmask(SIG_UNBLOCK, &set, NULL) == 0);
  mark(10);
  check_childless();
  CHECK(heard == 0);
  for (int i = 1; i <= 3; i++) {
    mark_in_child(10);
    CHECK(heard == i);
    check_childless();
  }
  return report(40);
}
