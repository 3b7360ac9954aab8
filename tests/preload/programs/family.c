/* Makes children in every way, and waits for them in every way. Built with -finstrument-functions.
 */
#include <dlfcn.h>
#include <spawn.h>
#include <sys/resource.h>

#include "tests/preload/hosts/host.h"

static int leave(void *unused) {
  return unused ? 0 : 5;
}

static void fail_to_exec(char **args) {
  CHECK(execve("missing", args, environ) && execv("missing", args) && execvp("./missing", args));
  CHECK(execvpe("./missing", args, environ) && execl("missing", "a", (char *)NULL));
  CHECK(execlp("./missing", "a", (char *)NULL) && execle("missing", "a", (char *)NULL, environ));
  CHECK(fexecve(99, args, environ) && execveat(AT_FDCWD, "missing", args, environ, 0));
}

int main(void) {
  static _Alignas(16) char stack[65536];
  char *args[] = {(char[]){"sh"}, (char[]){"-c"}, (char[]){"exit 7"}, NULL};
  pid_t pid;
  if (fork() == 0)
    quick_exit(1);
  CHECK(wait(NULL) > 0);
  // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork)
  if (vfork() == 0)
    _exit(2);
  CHECK(wait3(NULL, 0, NULL) > 0);
  if ((pid = fork()) == 0)
    pause();
  CHECK(kill(pid, SIGKILL) == 0 && wait4(pid, NULL, 0, NULL) == pid);
  CHECK(waitpid(clone(leave, stack + sizeof stack, SIGCHLD, NULL), NULL, 0) > 0);
  CHECK(!posix_spawn(&pid, "/bin/sh", NULL, NULL, args, environ));
  CHECK(!waitid(P_PID, pid, NULL, WEXITED));
  CHECK(!posix_spawnp(NULL, "sh", NULL, NULL, args, environ) && wait(NULL) > 0);
  CHECK(system("exit 8") == 8 << 8 && pclose(popen("exit 9", "r")) == 9 << 8);
  fail_to_exec(args);
  CHECK(!dlclose(dlopen("libm.so.6", RTLD_NOW)) && dlmopen(LM_ID_BASE, "libc.so.6", RTLD_NOW));
  return 42;
}
