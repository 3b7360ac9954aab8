/* Waits by lock and by who waited. Idle waits are summed the same way, and kept apart. */
#include <inttypes.h>

#include "tools/analysis/handlers.h"

/* Past this many waiters of one lock, further threads are summed together. */
enum { CROWD = 256 };

const char *lock_name(struct analysis *analysis, struct place *place, uint64_t address) {
  uint64_t offset;
  const char *variable = place_variable(place, &offset);
  if (!variable)
    return analysis_text(analysis, "0x%" PRIx64, address);
  return offset ? analysis_text(analysis, "%s+0x%" PRIx64, variable, offset) : variable;
}

static void settle_in(struct analysis *analysis, struct image *image, struct lock *lock) {
  uint64_t block = 0;
  lock->allocated_by = memory_allocator_of(analysis, image, lock->address, &block);
  if (block) {
    struct map_entry *entry = map_put(&image->lock_blocks, block);
    lock->next_in_block = entry->pointer;
    entry->pointer = lock;
  }
}

void locks_end_with_block(struct image *image, uint64_t block) {
  struct map_entry *entry = map_find(&image->lock_blocks, block);
  for (struct lock *lock = entry ? entry->pointer : NULL; lock; lock = lock->next_in_block)
    *lock->current = NULL;
  if (entry)
    map_remove(&image->lock_blocks, entry);
}

static struct lock *new_lock(struct analysis *analysis) {
  size_t index = analysis->locks.count;
  return dict_get(&analysis->locks, &index, sizeof index, sizeof(struct lock), NULL);
}

/* A place, unlike an address, is another once another library has been loaded there. */
struct lock *lock_of(struct analysis *analysis, struct image *image, uint64_t address,
                     const char *kind, const char *function, bool idle) {
  struct place *place = address ? symbols_place(analysis->symbols, image->trace, address) : NULL;
  function = place ? NULL : dict_string(&analysis->texts, function);
  const void *key[] = {image, place, place ? kind : function};
  struct lock **current = dict_get(&analysis->lock_places, key, sizeof key, sizeof(void *), NULL);
  if (*current)
    return *current;
  struct lock *lock = *current = new_lock(analysis);
  *lock = (struct lock){.name = place ? lock_name(analysis, place, address) : function,
                        .kind = kind,
                        .process = image->process,
                        .address = address,
                        .idle = idle,
                        .current = current};
  if (address)
    settle_in(analysis, image, lock);
  return lock;
}

static struct waiter *waiter_of(struct analysis *analysis, struct lock *lock,
                                const struct thread *thread, const struct stack *stack) {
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

static void add_waits(struct wait_sum *sum, struct wait_sum more) {
  sum->waits += more.waits;
  sum->wait_ns += more.wait_ns;
  if (more.max_ns > sum->max_ns)
    sum->max_ns = more.max_ns;
}

static void add_wait(struct wait_sum *sum, uint64_t duration) {
  add_waits(sum, (struct wait_sum){1, duration, duration});
}

void lock_add_wait(struct analysis *analysis, struct lock *lock, const struct thread *thread,
                   const struct stack *stack, int64_t end_ns, uint64_t duration) {
  struct waiter *waiter = waiter_of(analysis, lock, thread, stack);
  add_wait(&lock->sum, duration);
  add_wait(&waiter->sum, duration);
  ENTER(analysis, BREAKDOWN_WAITS, waiter, thread, end_ns - (int64_t)duration,
        end_ns, [AMOUNT_TIME] = duration, [AMOUNT_COUNT] = 1, [AMOUNT_LONGEST] = duration);
}

static void count_wait(struct analysis *analysis, struct event *event, bool idle) {
  /* With CTFTRACE_LOCKS=all, calls that did not wait have a duration of 0. */
  if (!event->counted_ns)
    return;
  struct lock *lock = lock_of(analysis, event->image, number(event, F_lock), event->info->detail,
                              event->info->name, idle);
  lock_add_wait(analysis, lock, thread_of(analysis, event),
                symbols_stack(analysis->symbols, event->item),
                within_window(analysis, event->time_ns), event->counted_ns);
  event->subject = lock->address ? lock->name : NULL;
  if (analysis->scopes.count && !idle && analysis->details)
    parts_add_wait(analysis, event, lock);
}

void on_lock_wait(struct analysis *analysis, struct event *event) {
  count_wait(analysis, event, false);
}

void on_idle_wait(struct analysis *analysis, struct event *event) {
  count_wait(analysis, event, true);
}

/* Its call site, or with no stack its thread's name. */
static const char *origin_of(struct analysis *analysis, const struct waiter *waiter) {
  size_t place;
  const struct frame *site = waiter->stack ? stack_site(analysis, waiter->stack, &place) : NULL;
  return site ? analysis_text(analysis, "%s:%u", frame_label(analysis, site), site->line)
              : analysis_text(analysis, "%s", waiter->thread ? waiter->thread->name : "");
}

/* A sleep, poll or join has no object that would tell one use from another. */
static void split_by_origin(struct analysis *analysis, struct lock *whole) {
  struct dict parts = {0};
  struct waiter *waiter = whole->waiters;
  whole->waiters = NULL;
  whole->waiter_count = 0;
  whole->sum = (struct wait_sum){0};
  const struct lock empty = *whole;
  for (struct waiter *next; waiter; waiter = next) {
    next = waiter->next;
    const char *origin = origin_of(analysis, waiter);
    struct lock **kept = dict_get(&parts, &origin, sizeof origin, sizeof(void *), NULL);
    if (!*kept)
      *(*kept = parts.count == 1 ? whole : new_lock(analysis)) = empty;
    struct lock *part = *kept;
    waiter->lock = part;
    waiter->next = part->waiters;
    part->waiters = waiter;
    part->waiter_count++;
    add_waits(&part->sum, waiter->sum);
  }
  dict_free(&parts);
}

void locks_finish(struct analysis *analysis) {
  for (size_t i = 0, count = analysis->locks.count; i < count; i++) {
    struct lock *lock = analysis->locks.records[i];
    if (lock->idle && !lock->address)
      split_by_origin(analysis, lock);
  }
}
