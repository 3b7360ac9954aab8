/* Notes when watched runs begin and end; see watch.h. */
#include "libctftrace/event/watch.h"

#include "libctftrace/event/registry.h"

#define FILLING UINT64_MAX /* As a time, it lies ahead. */

static bool swap_time(struct watched_scope *scope, uint64_t old, uint64_t new) {
  return __atomic_compare_exchange_n(&scope->began, &old, new, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_RELAXED);
}

/* A free place. Or else, so that one recursive scope cannot shut out all others, that of the
 * youngest run whose scope has an older one here. */
static struct watched_scope *find_place(struct watched_scope *scopes, uint32_t class) {
  struct watched_scope *spare = NULL;
  bool has_class = false;
  for (struct watched_scope *scope = scopes; scope < scopes + WATCHED_SCOPES; scope++) {
    uint64_t began = LOAD(scope->began);
    if (!began)
      return scope;
    has_class |= LOAD(scope->class) == class;
    for (struct watched_scope *other = scopes; other < scopes + WATCHED_SCOPES; other++)
      if (LOAD(other->class) == LOAD(scope->class) && LOAD(other->began) < began &&
          (!spare || began > LOAD(spare->began)))
        spare = scope;
  }
  return has_class ? NULL : spare;
}

struct watched_scope *watch_begin(struct thread *thread, struct event_class *begin, uint64_t ticks,
                                  uint64_t after_ns) {
  struct activity *activity = thread->borrowed ? NULL : activity_of(thread);
  uint32_t class = activity ? class_reference(begin) : NO_ID;
  struct watched_scope *scope = class == NO_ID ? NULL : find_place(activity->scopes, class);
  uint64_t old = scope ? LOAD(scope->began) : FILLING;
  if (old == FILLING || !swap_time(scope, old, FILLING))
    return NULL;
  /* As in call_fill(). */
  STORE_RELEASE(scope->class, class);
  STORE_RELEASE(scope->after_ms, smaller(after_ns / MILLISECOND + 1, UINT32_MAX));
  STORE_RELEASE(scope->began, ticks);
  return scope;
}

void watch_end(struct watched_scope *scope, uint64_t ticks) {
  swap_time(scope, ticks, 0);
}
