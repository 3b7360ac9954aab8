/* A user who has no other process may have eight tasks, and runs five workers. */
#include "host.h"

#include <sys/resource.h>

int main(void) {
  if (geteuid())
    return skip("needs root");
  int ready[2], end[2];
  pid_t workers[5];
  char byte = 0;
  mark(10);
  CHECK(!pipe(ready) && !pipe(end) && !setrlimit(RLIMIT_NPROC, &(struct rlimit){8, 8}));
  CHECK(!setuid(3000000 + getpid()));
  for (int i = 0; i < 5; i++) {
    CHECK((workers[i] = fork()) >= 0);
    if (workers[i] == 0)
      _exit(close(end[1]) || write(ready[1], &byte, 1) != 1 || read(end[0], &byte, 1));
    CHECK(read(ready[0], &byte, 1) == 1);
  }
  close(end[1]);
  for (int i = 0; i < 5; i++)
    reap(workers[i]);
  return report(10);
}
