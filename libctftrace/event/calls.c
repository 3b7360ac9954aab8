/* Notes the calls that the wrappers cannot note inline; see calls.h. */
#include "libctftrace/event/calls.h"

#include "common/base/sys.h"
#include "libctftrace/event/holders.h"
#include "libctftrace/event/registry.h"
#include "libctftrace/event/wake.h"
#include "libctftrace/stacks/stacks.h"
#include "libctftrace/stacks/steps.h"
#include "libctftrace/stacks/walk.h"
#include "libctftrace/state/durations.h"
#include "libctftrace/state/threads.h"

/* A call that is still under way lies above us on this stack, or on another. Others were left
 * unseen, as by setcontext(). */
static uint32_t free_level(struct activity *activity, uintptr_t frame) {
  enum { OTHER_STACK = 1 << 20 };
  uint32_t level = smaller(LOAD(activity->depth), CALL_DEPTH);
  while (level && frame - LOAD(activity->calls[level - 1].frame) < OTHER_STACK)
    level--;
  for (uint32_t i = level; i < CALL_DEPTH; i++) {
    STORE(activity->calls[i].began, 0);
    STORE(activity->calls[i].holder, 0);
  }
  return level;
}

/* A child of vfork is not the thread whose memory it uses. */
static bool is_lent(const struct thread *thread) {
  return thread->shared || (thread->borrowed && (uint32_t)sys_call(SYS_gettid) != thread->tid);
}

struct call_ticket ctftrace_hook_call(ctftrace_site *site, enum call_kind kind, uint64_t object,
                                      const void *caller, uintptr_t frame) {
  struct call_ticket ticket = {.level = CALL_DEPTH};
  if (thread_is_muted())
    return ticket;
  process_check();
  struct event_class *class = is_recording() ? class_of(site) : NULL;
  struct thread *thread = class ? thread_get() : NULL;
  struct activity *activity = thread && !is_lent(thread) ? activity_of(thread) : NULL;
  struct open_call call = {.object = object, (uintptr_t)caller, frame, .kind = kind};
  if (activity && (call.class = class_reference(class)) != NO_ID) {
    ticket.level = free_level(activity, frame);
    if ((LOAD(class->plan) & (PLAN_STACK | PLAN_IF_SLOW)) == PLAN_STACK)
      call.stack = stack_of_caller(caller);
    if (!thread->borrowed)
      STORE(thread->wiped->inline_activity, activity);
  }
  ticket.began = call.began = process_ticks();
  if (ticket.level < CALL_DEPTH) {
    call_fill(activity, ticket.level, call);
    if (kind >= CALL_MUTEX)
      holders_note(activity);
  }
  return ticket;
}

uint64_t ctftrace_hook_now(void) {
  return duration_now();
}

uint64_t ctftrace_hook_elapsed(uint64_t began) {
  return duration_between(began, duration_now());
}

void ctftrace_hook_call_from_libc(const void *caller) {
  struct activity *activity = LOAD(own()->wiped->activity);
  if (!activity || LOAD(activity->depth) != 1 || LOAD(activity->calls[0].stack) ||
      LOAD(activity->calls[0].caller) != (uintptr_t)caller)
    return;
  enum { MOST_LIBC_FRAMES = 32 };
  if (!steps_ready())
    steps_prepare_in_place();
  struct walk walk = {.caller = (uintptr_t)caller, .max_frames = MOST_LIBC_FRAMES};
  FRAME_HERE(walk.start);
  uintptr_t wrapper = (uintptr_t)__builtin_return_address(0);
  STORE(activity->calls[0].caller, walk_out_of_module(&walk, wrapper));
}

void ctftrace_hook_jump(void) {
  struct activity *activity = LOAD(own()->wiped->activity);
  if (activity && LOAD(activity->depth))
    activity_leave_calls(activity);
}
