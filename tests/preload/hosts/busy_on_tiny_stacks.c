/* Computes where no signal frame would fit: in a coroutine, and in a handler that has nearly used
 * up its signal stack. Bytes below each stack show whether anything has gone past it. */
#include "host.h"
#include <sys/auxv.h>
#include <ucontext.h>

enum { BELOW = 65536, LEFT = 640 };
static _Alignas(64) char memory[2 * BELOW];

static void compute(void) {
  char here;
  volatile char *used = __builtin_alloca(&here - (memory + BELOW) - LEFT);
  *used = 1;
  burn(40000);
}

static void handle(int signal) {
  (void)signal;
  compute();
}

static void *work(void *unused) {
  static ucontext_t coroutine, back;
  stack_t stack = {.ss_sp = memory + BELOW, .ss_size = BELOW};
  burn(1); /* The loader binds its calls here, where there is room. */
  getcontext(&coroutine);
  coroutine.uc_stack = stack;
  coroutine.uc_link = &back;
  makecontext(&coroutine, compute, 0);
  CHECK(swapcontext(&back, &coroutine) == 0);

  struct sigaction action = {.sa_handler = handle, .sa_flags = SA_ONSTACK};
  sigfillset(&action.sa_mask);
  stack.ss_size = getauxval(AT_MINSIGSTKSZ) + 5120;
  CHECK(!sigaltstack(&stack, NULL) && !sigaction(SIGUSR1, &action, NULL) && !raise(SIGUSR1));
  burn(40000);
  CHECK(!sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL));
  for (int i = 0; i < BELOW; i++)
    CHECK(!memory[i]);
  return unused;
}

int main(void) {
  join(start(work, NULL));
  mark(10);
  return report(10);
}
