/* A child overflows its stack. On a small signal stack, its handler logs and runs a reporter. */
#include "host.h"
#include <sys/mman.h>
#include <sys/resource.h>

static char *self;

static void handle(int signal) {
  int log = open("crash.log", O_WRONLY | O_CREAT, 0600);
  CHECK(write(log, &signal, sizeof signal) > 0 && close(log) == 0);
  execve(self, (char *[]){self, "reporter", NULL}, (char *[]){NULL});
  _exit(1);
}

static int descend(volatile int depth) {
  volatile char frame[512] = {0};
  return depth < 0 ? 0 : descend(depth + 1) + frame[0];
}

int main(int argc, char **argv) {
  mark(100);
  if (argc > 1)
    return 0;
  self = argv[0];
  pid_t pid = fork();
  if (pid == 0) {
    size_t size = (least_signal_stack() + 8192 + 4095) / 4096 * 4096;
    char *guard = mmap(NULL, 65536 + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(guard + 65536, size, PROT_READ | PROT_WRITE) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_sp = guard + 65536, .ss_size = size}, NULL) == 0);
    CHECK(!sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK},
                     NULL));
    setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
    return descend(0) + 1;
  }
  reap(pid);
  return report(200);
}
