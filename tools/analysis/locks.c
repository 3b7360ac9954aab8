/* Waits by lock and by who waited. Idle waits are summed the same way, and kept apart. */
#include <inttypes.h>

#include "tools/analysis/event.h"

/* Past this many waiters of one lock, further threads are summed together. */
enum { CROWD = 256 };

static const char *lock_name(struct analysis *analysis, const struct event *event,
                             uint64_t address) {
  uint64_t offset;
  const char *variable =
      place_variable(symbols_place(analysis->symbols, event->item->trace, address), &offset);
  if (!variable)
    return analysis_text(analysis, "0x%" PRIx64, address);
  return offset ? analysis_text(analysis, "%s+0x%" PRIx64, variable, offset) : variable;
}

/* A wait with no object, such as a sleep, is known by its function. */
static struct lock *lock_of(struct analysis *analysis, const struct event *event, bool idle) {
  uint64_t address = number(event, F_lock);
  const char *kind = event->info->detail;
  const uint64_t key[] = {(uintptr_t)event->image, address,
                          (uintptr_t)(address ? kind : event->info->name)};
  bool fresh;
  struct lock *lock = dict_get(&analysis->locks, key, sizeof key, sizeof *lock, &fresh);
  if (fresh)
    *lock = (struct lock){
        .name = address ? lock_name(analysis, event, address) : event->info->name,
        .kind = kind,
        .process = event->image->process,
        .address = address,
        .allocated_by = address ? memory_allocator_of(analysis, event->image, address) : NULL,
        .idle = idle,
    };
  return lock;
}

static struct waiter *waiter_of(struct analysis *analysis, const struct event *event,
                                struct lock *lock) {
  const struct thread *thread = thread_of(analysis, event);
  const struct stack *stack = symbols_stack(analysis->symbols, event->item);
  const void *key[] = {lock, stack, thread};
  if (lock->waiter_count >= CROWD && !dict_find(&analysis->waiters, key, sizeof key))
    key[2] = thread = NULL;
  bool fresh;
  struct waiter *waiter = dict_get(&analysis->waiters, key, sizeof key, sizeof *waiter, &fresh);
  if (fresh) {
    *waiter = (struct waiter){lock, thread, stack, .next = lock->waiters};
    lock->waiters = waiter;
    lock->waiter_count++;
  }
  return waiter;
}

static void add_wait(struct wait_sum *sum, uint64_t duration) {
  sum->waits++;
  sum->wait_ns += duration;
  if (duration > sum->max_ns)
    sum->max_ns = duration;
}

static void count_wait(struct analysis *analysis, struct event *event, bool idle) {
  /* With CTFTRACE_LOCKS=all, calls that did not wait have a duration of 0. */
  if (!event->counted_ns)
    return;
  struct lock *lock = lock_of(analysis, event, idle);
  add_wait(&lock->sum, event->counted_ns);
  add_wait(&waiter_of(analysis, event, lock)->sum, event->counted_ns);
  event->subject = lock->address ? lock->name : NULL;
}

void on_lock_wait(struct analysis *analysis, struct event *event) {
  count_wait(analysis, event, false);
}

void on_idle_wait(struct analysis *analysis, struct event *event) {
  count_wait(analysis, event, true);
}
