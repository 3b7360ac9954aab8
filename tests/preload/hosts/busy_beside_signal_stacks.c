/* Registers signal stacks that are unfit for use, and gets no signal: one that threads share, one
 * that now holds other data, and one that is too small. No byte in or below them may change. */
#include "host.h"

enum { SIZE = 65536, AUTODISARM = (int)(1U << 31) };
static char memory[2 * SIZE];

static void check_registered(stack_t wanted) {
  stack_t seen[2];
  CHECK(!sigaltstack(NULL, &seen[0]) && !syscall(SYS_sigaltstack, NULL, &seen[1]));
  for (int i = 0; i < 2; i++)
    CHECK(seen[i].ss_sp == wanted.ss_sp && seen[i].ss_size == wanted.ss_size &&
          seen[i].ss_flags == wanted.ss_flags);
}

static void compute(void) {
  burn(40000);
  for (size_t i = 0; i < sizeof memory; i++)
    CHECK(!((volatile char *)memory)[i]);
}

static void *share(void *is_raw) {
  stack_t stack = {.ss_sp = memory + SIZE, .ss_size = SIZE}, old;
  CHECK(!(is_raw ? syscall(SYS_sigaltstack, &stack, &old) : sigaltstack(&stack, &old)));
  CHECK(old.ss_flags == SS_DISABLE);
  compute();
  check_registered(stack);
  return NULL;
}

int main(void) {
  burn(80000);
  pthread_t threads[] = {start(share, NULL), start(share, NULL), start(share, memory)};
  for (int i = 0; i < 3; i++)
    join(threads[i]);

  stack_t stack = {.ss_sp = memory + SIZE, .ss_size = SIZE};
  CHECK(!sigaltstack(&stack, NULL));
  /* Linux refuses it, and gVisor does not. The tracer must change neither answer. */
  int refusal = sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = 100}, NULL) ? errno : 0;
  dprintf(1, "refusal=%d\n", refusal);
  CHECK(refusal || !sigaltstack(&stack, NULL));
  check_registered(stack);
  pid_t pid = fork();
  compute();
  check_registered(stack);
  if (!pid)
    _exit(0);
  reap(pid);

  /* Not every kernel takes these. */
  stack_t odd[] = {{.ss_sp = memory + SIZE, .ss_size = 2048},
                   {.ss_sp = memory + SIZE, .ss_size = SIZE, .ss_flags = AUTODISARM}};
  for (int i = 0; i < 2; i++)
    if (!sigaltstack(&odd[i], NULL))
      compute();
  CHECK(!sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL));
  check_registered((stack_t){.ss_flags = SS_DISABLE});
  mark(10);
  return report(10);
}
