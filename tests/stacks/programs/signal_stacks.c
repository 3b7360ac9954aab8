/* Computes in a thread that has a signal stack. It is not part of burner.c, since the mere import
 * of sigaltstack() changes which threads of a linked program are sampled. */
#include "tests/preload/hosts/host.h"

#include <dlfcn.h>

#define KEPT __attribute__((noinline, used))

enum { AUTODISARM = (int)(1U << 31) };
static char memory[65536];
static stack_t stack = {.ss_sp = memory, .ss_size = sizeof memory};

static KEPT void compute(void) {
  burn(200000);
  __asm__ volatile("");
}

static void in_handler(int signal) {
  (void)signal;
  compute();
  __asm__ volatile("");
}

static void check_untouched(void) {
  for (size_t i = 0; i < sizeof memory; i++)
    CHECK(!((volatile char *)memory)[i]);
}

static int is_ready, may_go;

/* It makes no call while it waits, or it might be the thread that starts the sampling. */
static void *until_told(void *unused) {
  CHECK(!sigaltstack(&stack, NULL));
  __atomic_store_n(&is_ready, 1, __ATOMIC_RELEASE);
  while (!__atomic_load_n(&may_go, __ATOMIC_RELAXED))
    continue;
  compute();
  check_untouched();
  return unused;
}

int main(int argc, char **argv) {
  const char *job = argv[argc - 1];
  if (!strcmp(job, "handler")) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = in_handler, .sa_flags = SA_ONSTACK}, NULL);
    CHECK(!sigaltstack(&stack, NULL));
    compute();
    check_untouched();
    raise(SIGUSR1);
  } else if (!strcmp(job, "autodisarm")) {
    stack.ss_flags = AUTODISARM;
    CHECK(!sigaltstack(&stack, NULL));
    compute();
    check_untouched();
  } else if (!strcmp(job, "unseen")) {
    long (*raw)(long, ...) = dlsym(dlopen("libc.so.6", RTLD_LAZY), "syscall");
    CHECK(!raw(SYS_sigaltstack, &stack, NULL));
    while (!memcmp(memory, memory + 1, sizeof memory - 1))
      burn(1000);
    memset(memory, 0, sizeof memory);
    compute();
    check_untouched();
  } else if (!strcmp(job, "late")) {
    pthread_t thread = start(until_told, NULL);
    while (!__atomic_load_n(&is_ready, __ATOMIC_ACQUIRE))
      usleep(1000);
    CHECK(!close(creat("ready", 0600)));
    while (access("go", F_OK) != 0)
      usleep(5000);
    __atomic_store_n(&may_go, 1, __ATOMIC_RELAXED);
    join(thread);
  }
  return 0;
}
