/* A thread's own stack lasts as long as it does, so each of its pages is tested once. Any other
 * stack, a coroutine's or a signal handler's, may be gone by the next walk and is tested anew. */
#include "libctftrace/stacks/bounds.h"

#include <pthread.h>

#include "common/base/sys.h"
#include "common/elf/peek.h"
#include "libctftrace/state/own.h"

/* A stack pointer further than this below the known part is taken for another stack's. */
enum { MAX_GROWTH = 16 << 20 };

extern void *__libc_stack_end __attribute__((visibility("default")));

static struct bounds known_part(void) {
  return (struct bounds){own()->stack.low, own()->stack.high};
}

static uintptr_t top_of_first_stack(void) {
  return peek_block_of((uintptr_t)__libc_stack_end) + PEEK_BLOCK;
}

/* glibc puts any other thread's descriptor just above its stack. */
static uintptr_t top_of_own_stack(void) {
  if (sys_call(SYS_gettid) == sys_call(SYS_getpid))
    return top_of_first_stack();
  return peek_block_of((uintptr_t)pthread_self()) + PEEK_BLOCK;
}

/* A guard page stops this short of a neighbouring stack. The first stack has no neighbour so near,
 * which helps where a seccomp filter forbids the test. */
static bool can_extend_below(uintptr_t low) {
  enum peek_answer answer = peek_readable(low - 1);
  return answer == PEEK_YES ||
         (answer == PEEK_UNKNOWN && own()->stack.high == top_of_first_stack());
}

bool own_stack_has(uintptr_t sp) {
  if (!own()->stack.high) {
    uintptr_t top = top_of_own_stack();
    own()->stack.low = top;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    own()->stack.high = top;
  }
  for (uintptr_t low = own()->stack.low;
       sp < low && low - sp <= MAX_GROWTH && can_extend_below(low);)
    own()->stack.low = low -= PEEK_BLOCK;
  return sp >= own()->stack.low && sp < own()->stack.high;
}

static struct bounds block_around(uintptr_t address) {
  return (struct bounds){peek_block_of(address), peek_block_of(address) + PEEK_BLOCK};
}

struct bounds bounds_at(uintptr_t sp) {
  return own_stack_has(sp) ? known_part() : block_around(sp);
}

struct bounds bounds_moved(struct bounds known, uintptr_t address) {
  if (address >= own()->stack.low && address < own()->stack.high)
    return known_part();
  if (peek_readable(address) != PEEK_YES)
    return (struct bounds){0};
  struct bounds block = block_around(address);
  if (block.low == known.high)
    block.low = known.low;
  return block;
}
