/* Keeps the open runs that a trigger asks about, or whose begin is held, where the drain can see
 * them. */
#pragma once

#include "libctftrace/event/class.h"
#include "libctftrace/state/threads.h"

/* The run that `begin` began at `ticks` causes a snapshot once it has lasted `after_ns`, which may
 * be RULES_NEVER. Returns NULL where the thread has no room for it. */
struct watched_scope *watch_begin(struct thread *thread, struct event_class *begin, uint64_t ticks,
                                  uint64_t after_ns, bool is_held);
/* On any thread. It does nothing if another run has taken the place. */
void watch_end(struct watched_scope *scope, uint64_t ticks);
