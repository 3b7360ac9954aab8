/* Notes the call that a thread is in, for as long as it lasts. The preload library's wrappers
 * inline the usual case: an outermost call whose event needs no stack. */
#pragma once

#include <ctftrace/detail/record.h>

#include "libctftrace/state/activities.h"

/* What call_begin() returns, and call_end() takes. */
struct call_ticket {
  uint64_t began;
  uint32_t level; /* CALL_DEPTH where the call is not noted. */
};

CTFTRACE_API struct call_ticket ctftrace_hook_call(ctftrace_site *site, enum call_kind kind,
                                                   uint64_t object, const void *caller,
                                                   uintptr_t frame);
/* The clock, and the nanoseconds since such a reading. */
CTFTRACE_API uint64_t ctftrace_hook_now(void);
CTFTRACE_API uint64_t ctftrace_hook_elapsed(uint64_t began);
/* Before a longjmp, or as the stack is unwound: that may leave any of the thread's calls for good.
 */
CTFTRACE_API void ctftrace_hook_jump(void);
/* Within a call that libc has made at `caller`. Unless an outer call has the program's line, notes
 * where libc was entered in place of that. */
CTFTRACE_API void ctftrace_hook_call_from_libc(const void *caller);

/* The level is taken first, so that a signal handler's calls go above it. */
CTFTRACE_INLINE_ void call_fill(struct activity *activity, uint32_t level, struct open_call with) {
  struct open_call *call = &activity->calls[level];
  STORE(call->frame, with.frame);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  STORE(activity->depth, level + 1);
  /* Pairs with call_read(): whoever sees one of these fields sees that the last call has ended. */
  __atomic_thread_fence(__ATOMIC_RELEASE);
  STORE(call->object, with.object);
  STORE(call->caller, with.caller);
  STORE(call->stack, with.stack);
  STORE(call->kind, with.kind);
  STORE(call->class, with.class);
  STORE_RELEASE(call->began, with.began);
}

/* Also reads the clock, for the call's duration. */
CTFTRACE_INLINE_ struct call_ticket call_begin(ctftrace_site *site, enum call_kind kind,
                                               uint64_t object, const void *caller) {
  const struct ctftrace_slot *slot = ctftrace_slot_(site);
  const struct ctftrace_thread *open = &own()->open;
  struct activity *activity = LOAD(own()->wiped->inline_activity);
  if (CTFTRACE_UNLIKELY_(kind >= CALL_MUTEX || !activity || !LOAD(*open->id_limit) || open->guard ||
                         LOAD_ACQUIRE(slot->state) != CTFTRACE_STATE_FAST || LOAD(activity->depth)))
    return ctftrace_hook_call(site, kind, object, caller, ctftrace_stack_());
  /* No slot is CTFTRACE_STATE_FAST under another clock. */
  uint64_t began = ctftrace_cycles_();
  /* Outside the inline code's window the counter may have started again, and is not the clock. */
  if (CTFTRACE_UNLIKELY_(began - open->base >= open->window))
    return ctftrace_hook_call(site, kind, object, caller, ctftrace_stack_());
  call_fill(activity, 0,
            (struct open_call){began, object, (uintptr_t)caller, ctftrace_stack_(), .kind = kind,
                               .class = LOAD(slot->id) * CHANNEL_COUNT});
  return (struct call_ticket){began, 0};
}

/* The activity is looked up again, as this may be the child of a fork. */
CTFTRACE_INLINE_ void call_end(struct call_ticket ticket) {
  struct activity *activity = LOAD(own()->wiped->activity);
  if (CTFTRACE_LIKELY_(activity && ticket.level < CALL_DEPTH)) {
    STORE(activity->calls[ticket.level].began, 0);
    STORE_RELEASE(activity->depth, ticket.level);
  }
}
