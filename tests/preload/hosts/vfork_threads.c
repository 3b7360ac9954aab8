/* Four threads vfork at once, with large environments; some children vfork in their turn. */
#include "host.h"

static char *self, *env[500];

// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
static __attribute__((noinline)) void run(int depth) {
  pid_t pid = vfork();
  if (pid == 0) {
    if (depth)
      run(depth - 1);
    execve(self, (char *[]){self, "child", NULL}, env);
    _exit(1);
  }
  reap(pid);
}
// NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)

static void *work(void *arg) {
  for (int depth = 0; depth < 2; depth++) {
    run(depth);
    mark(10);
  }
  return arg;
}

int main(int argc, char **argv) {
  mark(10);
  if (argc > 1)
    return 0;
  self = argv[0];
  for (int i = 0; i < 499; i++)
    env[i] = "FILLER=1";
  pthread_t threads[4];
  for (int i = 0; i < 4; i++)
    threads[i] = start(work, NULL);
  for (int i = 0; i < 4; i++)
    join(threads[i]);
  return report(10 + 4 * 50);
}
