/* Notes when watched scopes open and close; see watch.h. */
#include "libctftrace/event/watch.h"

#include "libctftrace/event/registry.h"

void watch_scope(struct thread *thread, struct event_class *class) {
  struct activity *activity = thread->borrowed ? NULL : activity_of(thread);
  bool opens = LOAD(class->plan) & PLAN_OPENS;
  int vacant = -1;
  for (int i = 0; activity && i < WATCHED_SCOPES; i++) {
    struct watched_scope *scope = &activity->scopes[i];
    uint32_t depth = LOAD(scope->depth);
    if (!depth) {
      vacant = i;
    } else if (thread->watched[i] == LOAD(class->scope)) {
      if (!opens && depth == 1)
        STORE(scope->began, 0);
      STORE(scope->depth, opens ? depth + 1 : depth - 1);
      return;
    }
  }
  uint32_t reference = opens && vacant >= 0 ? class_reference(class) : NO_ID;
  if (reference == NO_ID)
    return;
  struct watched_scope *scope = &activity->scopes[vacant];
  STORE(scope->depth, 1);
  thread->watched[vacant] = LOAD(class->scope);
  /* As in call_fill(). */
  STORE_RELEASE(scope->class, reference);
  STORE_RELEASE(scope->began, process_ticks());
}
