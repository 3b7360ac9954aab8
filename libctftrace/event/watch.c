/* Notes when watched runs begin and end; see watch.h. */
#include "libctftrace/event/watch.h"

#include "common/rules/rules_runs.h"
#include "libctftrace/event/registry.h"

static bool swap_time(struct watched_scope *scope, uint64_t old, uint64_t new) {
  return __atomic_compare_exchange_n(&scope->began, &old, new, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_RELAXED);
}

/* A free place. Or else, so that one recursive scope cannot shut out all others, that of the
 * youngest run whose scope has an older one here. A run for a trigger goes before any other. */
static struct watched_scope *find_place(struct watched_scope *scopes, uint32_t class,
                                        bool for_trigger) {
  struct watched_scope *end = scopes + WATCHED_SCOPES, *spare = NULL;
  for (struct watched_scope *scope = scopes; scope < end; scope++)
    if (!LOAD(scope->began))
      return scope;
  for (struct watched_scope *scope = scopes; for_trigger && scope < end; scope++)
    if (!LOAD(scope->after_ms))
      return scope;
  for (struct watched_scope *scope = scopes; scope < end; scope++)
    if (LOAD(scope->class) == class)
      return NULL;
  for (struct watched_scope *scope = scopes; scope < end; scope++) {
    uint64_t began = LOAD(scope->began);
    for (struct watched_scope *other = scopes; other < end; other++)
      if (LOAD(other->class) == LOAD(scope->class) && LOAD(other->began) < began &&
          (for_trigger || !LOAD(scope->after_ms)) && (!spare || began > LOAD(spare->began)))
        spare = scope;
  }
  return spare;
}

struct watched_scope *watch_begin(struct thread *thread, struct event_class *begin, uint64_t ticks,
                                  uint64_t after_ns, bool is_held) {
  struct activity *activity = thread->borrowed ? NULL : activity_of(thread);
  uint32_t class = activity ? class_reference(begin) : NO_ID;
  if (class == NO_ID)
    return NULL;
  class |= is_held ? SCOPE_IS_HELD : 0;
  bool for_trigger = after_ns != RULES_NEVER;
  struct watched_scope *scope = find_place(activity->scopes, class, for_trigger);
  uint64_t old = scope ? LOAD(scope->began) : SCOPE_IS_FILLING;
  if (old == SCOPE_IS_FILLING || !swap_time(scope, old, SCOPE_IS_FILLING))
    return NULL;
  /* As in call_fill(). */
  STORE_RELEASE(scope->class, class);
  STORE_RELEASE(scope->after_ms, for_trigger ? smaller(after_ns / MILLISECOND + 1, UINT32_MAX) : 0);
  STORE_RELEASE(scope->began, ticks);
  return scope;
}

void watch_end(struct watched_scope *scope, uint64_t ticks) {
  swap_time(scope, ticks, 0);
}
