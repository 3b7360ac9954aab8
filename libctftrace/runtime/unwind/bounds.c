/* A thread's own stack lasts as long as it does, so each of its pages is tested once. Any other
 * stack, a coroutine's or a signal handler's, may be gone by the next walk and is tested anew. */
#include "libctftrace/runtime/unwind/bounds.h"

#include <pthread.h>

#include "libctftrace/base/sys.h"
#include "libctftrace/runtime/loader/peek.h"

/* A stack pointer further than this below the known part is taken for another stack's. */
enum { MAX_GROWTH = 16 << 20 };

extern void *__libc_stack_end __attribute__((visibility("default")));

static __thread struct bounds own __attribute__((tls_model("initial-exec")));

/* glibc puts a thread's descriptor just above its stack. */
static uintptr_t top_of_own_stack(void) {
  bool is_first_thread = sys_call(SYS_gettid) == sys_call(SYS_getpid);
  uintptr_t top = is_first_thread ? (uintptr_t)__libc_stack_end : (uintptr_t)pthread_self();
  return peek_block_of(top) + PEEK_BLOCK;
}

/* The guard page stops this short of a neighbouring stack. */
static void extend_down_to(uintptr_t address) {
  if (!own.high) {
    uintptr_t top = top_of_own_stack();
    own.low = top;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    own.high = top;
  }
  uintptr_t low = own.low;
  while (address < low && low - address <= MAX_GROWTH && peek_readable(low - 1) == PEEK_YES)
    low -= PEEK_BLOCK;
  own.low = low;
}

static bool own_stack_has(uintptr_t address) {
  if (!own.high || address < own.low)
    extend_down_to(address);
  return address >= own.low && address < own.high;
}

static struct bounds block_around(uintptr_t address) {
  return (struct bounds){peek_block_of(address), peek_block_of(address) + PEEK_BLOCK};
}

struct bounds bounds_at(uintptr_t sp) {
  return own_stack_has(sp) ? own : block_around(sp);
}

struct bounds bounds_moved(struct bounds known, uintptr_t address) {
  if (address >= own.low && address < own.high)
    return own;
  if (peek_readable(address) != PEEK_YES)
    return (struct bounds){0};
  struct bounds block = block_around(address);
  if (block.low == known.high)
    block.low = known.low;
  return block;
}
