/* Runs itself through every kind of exec and spawn, with environments of its own making. */
#include "host.h"
#include <spawn.h>
#include <sys/syscall.h>

#define WAYS 9

static void replace(int way, char *self, char **args, char **env) {
  int fd = open(self, O_RDONLY);
  environ = way < 3 ? env : NULL;
  if (way == 0)
    execv(self, args);
  if (way == 1)
    execvp(self, args);
  if (way == 2)
    execlp(self, self, "child", (char *)NULL);
  if (way == 3)
    execle(self, self, "child", (char *)NULL, env);
  if (way == 4)
    execvpe(self, args, env);
  if (way == 5)
    fexecve(fd, args, env);
  if (way == 6)
    execveat(fd, "", args, env, AT_EMPTY_PATH);
  if (way == 7)
    syscall(SYS_execve, self, args, env);
  if (way == 8)
    syscall(SYS_execveat, AT_FDCWD, self, args, env, 0);
}

int main(int argc, char **argv) {
  const char *list = getenv("LD_PRELOAD");
  mark(10);
  if (argc > 1)
    return !getenv("KEPT") || !list || !strstr(list, "libm.so.6");
  static char *env[1000] = {"KEPT=1", "LD_PRELOAD=libm.so.6"};
  char *args[] = {argv[0], "child", NULL};
  pid_t pid;
  for (int way = 0; way < WAYS; way++) {
    if ((pid = fork()) == 0) {
      replace(way, argv[0], args, env);
      _exit(1);
    }
    reap(pid);
  }
  for (int i = 2; i < 999; i++)
    env[i] = "FILLER=1";
  CHECK(posix_spawnp(&pid, argv[0], NULL, NULL, args, env) == 0);
  reap(pid);
  return report(10 + 10 * (WAYS + 1));
}
