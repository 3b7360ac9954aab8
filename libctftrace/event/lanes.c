/* Takes and frees lanes; see lanes.h, and ctftrace/detail/guard.h for their guards. */
#include "libctftrace/event/lanes.h"

#include <signal.h>

#include "common/base/sanitizer.h"
#include "common/base/sys.h"
#include "libctftrace/stacks/bounds.h"
#include "libctftrace/state/signal_stack.h"

/* Whether the write that left this mark was abandoned, by a jump out of a signal handler. One that
 * is merely interrupted lies above us on the same stack, by a signal frame at least; or on another
 * stack, that of a coroutine which a handler has switched away from. */
static bool was_abandoned(uintptr_t mark, uintptr_t here) {
  enum { LEAST_SIGNAL_FRAME = 900, OTHER_STACK = 1 << 20 };
  stack_t stack = {0};
  if (own()->sample) /* It runs on a stack of its own, from which there is no telling. */
    return false;
  /* ThreadSanitizer holds a signal back, and later calls the handler with no such frame. */
  if (mark - here >= (__tsan_acquire ? 1 : LEAST_SIGNAL_FRAME) && mark - here < OTHER_STACK)
    return false;
  if (mark - here + LEAST_SIGNAL_FRAME < 2 * LEAST_SIGNAL_FRAME)
    return true;
  if (sys_call(SYS_sigaltstack, NULL, &stack) != 0)
    return false;
  if (held_stack_has(mark) || held_stack_has(here))
    signal_stack_hide(&stack);
  if (mark - (uintptr_t)stack.ss_sp < stack.ss_size)
    return !(stack.ss_flags & SS_ONSTACK) || mark < here;
  return !(stack.ss_flags & SS_ONSTACK) && mark < here && own_stack_has(here) &&
         own_stack_has(mark);
}

/* Tasks that share TLS race for lanes. The first one's guard is at the mercy of the inline code. */
static struct lane *shared_lane_enter(struct thread *thread, uintptr_t here) {
  for (struct lane *lane = thread->lanes + 1; lane < thread->lanes + LANES; lane++)
    if (__atomic_compare_exchange_n(&lane->guard, &(uintptr_t){0}, -here, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED))
      return lane;
  return NULL;
}

struct lane *lane_enter(struct thread *thread, uintptr_t here) {
  if (CTFTRACE_UNLIKELY_(thread->shared))
    return shared_lane_enter(thread, here);
  for (struct lane *lane = thread->lanes; lane < thread->lanes + LANES; lane++) {
    uintptr_t *guard = lane == thread->lanes ? &own()->open.guard : &lane->guard;
    uintptr_t seen = LOAD(*guard);
    if ((CTFTRACE_LIKELY_(!seen) || was_abandoned(-seen, here)) &&
        ctftrace_take_guard_(guard, seen, here)) {
      __atomic_signal_fence(__ATOMIC_SEQ_CST);
      lane->stack = here;
      return lane;
    }
  }
  return NULL;
}

void lane_leave(struct thread *thread, struct lane *lane) {
  lane->reserved = NULL;
  if (lane != thread->lanes) {
    STORE_RELEASE(lane->guard, 0);
    return;
  }
  if (lane->routes[0].writer && !process.all_by_call && !thread_is_exported(thread))
    thread_export(thread);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  ctftrace_end_try_(&own()->open.guard, lane->stack, true);
}
