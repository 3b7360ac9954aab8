/* Holds a record lock on a script, against a second instance, and spawns it. */
#include "host.h"

#include <spawn.h>

int main(void) {
  int fd = open("job", O_WRONLY | O_CREAT, 0755);
  CHECK(write(fd, "#!/bin/sh\n", 10) == 10 && close(fd) == 0);
  fd = open("job", O_RDONLY);
  CHECK(!fcntl(fd, F_SETLK, &(struct flock){.l_type = F_RDLCK}));
  mark(10);
  pid_t child;
  CHECK(!posix_spawn(&child, "./job", NULL, NULL, (char *[]){"job", NULL}, environ));
  reap(child);
  if (!(child = fork())) {
    struct flock lock = {.l_type = F_WRLCK};
    CHECK(!fcntl(fd, F_GETLK, &lock) && lock.l_type == F_RDLCK);
    _exit(0);
  }
  reap(child);
  return report(10);
}
