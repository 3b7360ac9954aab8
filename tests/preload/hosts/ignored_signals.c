/* Signals that are ignored stay so in a spawned child, and across exec. */
#include "host.h"

#include <spawn.h>

int main(int argc, char **argv) {
  mark(10);
  if (argc > 1) {
    CHECK(signal(SIGUSR2, SIG_IGN) == SIG_IGN && signal(SIGABRT, SIG_IGN) == SIG_IGN);
    return strcmp(argv[1], "last") == 0 ? report(30) : 0;
  }
  signal(SIGUSR2, SIG_IGN);
  signal(SIGABRT, SIG_IGN);
  pid_t child;
  CHECK(!posix_spawn(&child, argv[0], NULL, NULL, (char *[]){argv[0], "child", NULL}, environ));
  reap(child);
  execl(argv[0], argv[0], "last", NULL);
  return 1;
}
