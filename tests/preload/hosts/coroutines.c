/* Allocates on small stacks of its own, and moves each coroutine from thread to thread. */
#include "host.h"
#include <sys/mman.h>
#include <ucontext.h>

#define STACK 16384

static ucontext_t scheduler, coroutine;

static void run(void) {
  for (;;) {
    mark(10);
    CHECK(open("/missing", O_RDONLY) == -1);
    swapcontext(&coroutine, &scheduler);
  }
}

static void *resume(void *arg) {
  CHECK(swapcontext(&scheduler, &coroutine) == 0);
  return arg;
}

int main(void) {
  char *guard = mmap(NULL, 65536 + STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mprotect(guard + 65536, STACK, PROT_READ | PROT_WRITE) == 0);
  CHECK(getcontext(&coroutine) == 0);
  coroutine.uc_stack = (stack_t){.ss_sp = guard + 65536, .ss_size = STACK};
  makecontext(&coroutine, run, 0);
  for (int i = 0; i < 10; i++) {
    resume(NULL);
    join(start(resume, NULL));
  }
  return report(200);
}
