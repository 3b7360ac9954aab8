/* Writes a process title over its arguments and environment, as servers do, then makes children. */
#include "host.h"
#include <sys/stat.h>

int main(int argc, char **argv) {
  mark(100);
  if (argc > 1)
    return 0;
  char *self = strdup(argv[0]);
  for (char **variable = environ; *variable; variable++)
    memset(*variable, 'x', strlen(*variable));
  memset(argv[0], 'x', strlen(argv[0]));
  CHECK(clearenv() == 0 && chdir("/") == 0);
  umask(0777);
  mark_in_child(100);
  pid_t pid = fork();
  if (pid == 0) {
    execl(self, self, "child", (char *)NULL);
    _exit(1);
  }
  reap(pid);
  free(self);
  return report(300);
}
