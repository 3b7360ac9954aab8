/* Does what Go's runtime does in a program with cgo: a thread has a small signal stack, on which
 * SIGURG preempts it. */
#include "host.h"
#include <sys/syscall.h>

static _Alignas(64) char signal_stack[32768];
static int preemptions, is_over;

static void preempt(int signal) {
  char here;
  CHECK(signal == SIGURG && (size_t)(&here - signal_stack) < sizeof signal_stack);
  __atomic_add_fetch(&preemptions, 1, __ATOMIC_RELAXED);
}

static void *work(void *unused) {
  CHECK(!syscall(SYS_sigaltstack, &(stack_t){.ss_sp = signal_stack, .ss_size = 32768}, NULL));
  __atomic_store_n(&preemptions, 1, __ATOMIC_RELEASE);
  burn(80000);
  while (!__atomic_load_n(&is_over, __ATOMIC_ACQUIRE))
    burn(100);
  return unused;
}

int main(void) {
  struct sigaction action = {.sa_handler = preempt, .sa_flags = SA_ONSTACK | SA_RESTART};
  sigfillset(&action.sa_mask);
  CHECK(!sigaction(SIGURG, &action, NULL));
  burn(80000);
  pthread_t thread = start(work, NULL);
  for (int seen; (seen = __atomic_load_n(&preemptions, __ATOMIC_ACQUIRE)) < 50; usleep(500))
    CHECK(!seen || !pthread_kill(thread, SIGURG));
  __atomic_store_n(&is_over, 1, __ATOMIC_RELEASE);
  join(thread);
  mark(10);
  return report(10);
}
