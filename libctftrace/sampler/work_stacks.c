/* A pool of stacks that is safe in a signal handler; see work_stacks.h. */
#include "libctftrace/sampler/work_stacks.h"

#include "common/base/sys.h"
#include "libctftrace/ring/layout.h"
#include "libctftrace/stacks/isolation.h"
#include "libctftrace/stacks/machine.h"

/* A thread whose ring is full may run the whole drain here. */
enum { STACK_SIZE = 256 << 10, MOST_STACKS = 256 };

static char *stacks[MOST_STACKS];
static bool taken[MOST_STACKS];

static bool make(unsigned index) {
  if (!stacks[index])
    stacks[index] = pages_alloc_sparse(STACK_SIZE);
  return stacks[index];
}

bool work_stacks_prepare(void) {
  return make(0);
}

bool work_stacks_run(void (*job)(void)) {
  for (unsigned i = 0; i < MOST_STACKS; i++) {
    if (__atomic_test_and_set(&taken[i], __ATOMIC_ACQUIRE))
      continue;
    bool is_made = make(i);
#ifdef CALL_ON_STACK
    if (is_made)
      call_on_stack(stacks[i] + STACK_SIZE, job);
#else
    (void)job;
#endif
    __atomic_clear(&taken[i], __ATOMIC_RELEASE);
    return is_made;
  }
  return false;
}

bool work_stacks_are_busy(void) {
  for (unsigned i = 0; i < MOST_STACKS; i++)
    if (LOAD(taken[i]))
      return true;
  return false;
}

void work_stacks_after_fork(void) {
  for (unsigned i = 0; i < MOST_STACKS; i++)
    STORE(taken[i], false);
}
