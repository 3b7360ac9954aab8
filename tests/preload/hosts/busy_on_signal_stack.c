/* Its handlers compute on its signal stack, nest there, and are left by jumps. */
#include "host.h"
#include <fenv.h>
#include <setjmp.h>

enum { SIZE = 131072, THREAD_SIZE = 524288 };

/* The signal stack lies above the thread's, where a fortified jump has to ask the kernel. */
static _Alignas(4096) char memory[THREAD_SIZE + SIZE];
static const stack_t stack = {.ss_sp = memory + THREAD_SIZE, .ss_size = SIZE};
static volatile int handled, is_left;
static sigjmp_buf back;

void checked_jump(sigjmp_buf place, int value) __asm__("__longjmp_chk");

static void check_on_stack(const void *address) {
  CHECK((size_t)((const char *)address - (char *)stack.ss_sp) < SIZE);
}

static void handle(int signal, siginfo_t *info, void *context) {
  stack_t seen;
  check_on_stack(&seen);
  check_on_stack(info);
  check_on_stack(context);
  CHECK(!sigaltstack(NULL, &seen) && seen.ss_sp == stack.ss_sp && seen.ss_flags == SS_ONSTACK);
  CHECK(sigaltstack(&stack, NULL) == -1 && errno == EPERM);
  if (signal == SIGHUP)
    raise(SIGUSR1);
  burn(15000);
  CHECK(info->si_signo == signal);
  sigaddset(&((ucontext_t *)context)->uc_sigmask, SIGWINCH);
  handled++;
}

static void leave(int signal) {
  checked_jump(back, signal);
}

static struct sigaction chained;

static void pass_on(int signal, siginfo_t *info, void *context) {
  chained.sa_sigaction(signal, info, context);
  handled++;
}

static void install(int signal, void *handler, struct sigaction *old) {
  struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_ONSTACK | SA_SIGINFO};
  CHECK(!sigaction(signal, &action, old));
}

static void *work(void *unused) {
  CHECK(!sigaltstack(&stack, NULL));
  install(SIGUSR1, handle, NULL);
  install(SIGUSR2, handle, NULL);
  sigset_t both, before;
  CHECK(!fesetround(FE_UPWARD) && !raise(SIGHUP) && handled == 2 && fegetround() == FE_UPWARD);

  sigemptyset(&both);
  sigaddset(&both, SIGUSR1);
  sigaddset(&both, SIGUSR2);
  CHECK(!pthread_sigmask(SIG_BLOCK, &both, &before) && sigismember(&before, SIGWINCH));
  CHECK(!raise(SIGUSR1) && !raise(SIGUSR2) && !pthread_sigmask(SIG_UNBLOCK, &both, NULL));
  CHECK(handled == 4 && fegetround() == FE_UPWARD);

  install(SIGUSR1, pass_on, &chained);
  CHECK(chained.sa_sigaction == handle && !raise(SIGUSR1) && handled == 6);
  CHECK((void *)signal(SIGUSR1, SIG_DFL) == (void *)pass_on);

  /* The jump restores no mask, and yet the thread can be cancelled. */
  install(SIGUSR2, leave, NULL);
  if (!sigsetjmp(back, 0))
    raise(SIGUSR2);
  uint64_t blocked = 0, cancel_signal = 1ULL << 31;
  CHECK(!pthread_sigmask(SIG_BLOCK, NULL, &before));
  memcpy(&blocked, &before, sizeof blocked);
  CHECK(!(blocked & cancel_signal));
  for (is_left = 1;;)
    pause();
  return unused;
}

int main(void) {
  burn(80000);
  install(SIGHUP, handle, NULL);
  pthread_t thread;
  pthread_attr_t attributes;
  CHECK(!pthread_attr_init(&attributes) &&
        !pthread_attr_setstack(&attributes, memory, THREAD_SIZE));
  CHECK(!pthread_create(&thread, &attributes, work, NULL));
  while (!is_left)
    usleep(1000);
  CHECK(!pthread_cancel(thread) && join(thread) == PTHREAD_CANCELED);
  mark(10);
  return report(10);
}
