/* Copies the open calls, and links each to the one that it waits for; see waits.h. */
#include "libctftrace/ring/waits.h"

static uint32_t copy_calls(const struct activity *activity, uint32_t index, struct wait *waits) {
  uint32_t count = 0;
  for (uint32_t level = 0; level < smaller(LOAD_ACQUIRE(activity->depth), CALL_DEPTH); level++) {
    struct wait *wait = &waits[count];
    *wait = (struct wait){.activity = index, .level = level};
    if (!call_read(&activity->calls[level], &wait->call))
      continue;
    wait->tid = LOAD(activity->tid);
    for (size_t i = 0; i + 1 < sizeof wait->name; i++)
      wait->name[i] = LOAD(activity->name[i]);
    /* The activity may have passed to another thread meanwhile. */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    count += LOAD(activity->calls[level].began) == wait->call.began;
  }
  return count;
}

static uint32_t tid_of_pthread(const struct activity *activities, uint32_t threads, uint64_t id) {
  for (uint32_t i = 0; id && i < threads; i++)
    if (LOAD_ACQUIRE(activities[i].pthread) == id)
      return LOAD(activities[i].tid);
  return 0;
}

static void link_to_holder(struct wait *wait, const struct wait *waits, uint32_t count) {
  for (uint32_t i = 0; wait->holder && i < count; i++) {
    if (waits[i].tid != wait->holder)
      continue;
    wait->is_certain |=
        wait->call.holder == holder_word(wait->holder, wait->call.began, waits[i].call.began);
    wait->next = wait->is_certain && !(wait->call.kind & CALL_TIMED) ? i + 1 : 0;
  }
}

/* The calls were copied one after another. If all are still there, they were so at one time. Joins
 * alone make no deadlock, as libc refuses the last of them. */
static bool is_deadlock(const struct activity *activities, const struct wait *waits,
                        const struct wait *first) {
  bool has_lock = false;
  const struct wait *wait = first;
  do {
    if (LOAD(activities[wait->activity].calls[wait->level].began) != wait->call.began)
      return false;
    has_lock |= wait->call.kind != CALL_JOIN;
  } while ((wait = &waits[wait->next - 1]) != first);
  return has_lock;
}

static void number_deadlocks(const struct activity *activities, struct wait *waits,
                             uint32_t count) {
  for (uint32_t start = 1, found = 0; start <= count; start++) {
    uint32_t at = start;
    for (; at && !waits[at - 1].walk; at = waits[at - 1].next)
      waits[at - 1].walk = start;
    if (!at || waits[at - 1].walk != start || !is_deadlock(activities, waits, &waits[at - 1]))
      continue;
    for (found++; !waits[at - 1].deadlock; at = waits[at - 1].next)
      waits[at - 1].deadlock = found;
  }
}

/* One waiter's proof holds for all others of that lock. */
static void share_holder(const struct wait *proof, struct wait *waits, uint32_t count) {
  for (struct wait *wait = waits; wait < waits + count; wait++)
    if (!wait->is_certain && wait->call.object == proof->call.object &&
        (wait->call.kind | CALL_TIMED) == (proof->call.kind | CALL_TIMED)) {
      wait->holder = proof->holder;
      wait->is_certain = true;
    }
}

uint32_t waits_read(const struct buffer_header *header, uint32_t threads, struct wait *waits) {
  const struct activity *activities = buffer_activities(header);
  uint32_t count = 0;
  for (uint32_t i = 0; i < threads; i++)
    count += copy_calls(&activities[i], i, waits + count);
  for (struct wait *wait = waits; wait < waits + count; wait++) {
    uint32_t kind = wait->call.kind & ~CALL_TIMED;
    if (kind == CALL_JOIN)
      wait->is_certain = (wait->holder = tid_of_pthread(activities, threads, wait->call.object));
    else if (kind == CALL_MUTEX || kind == CALL_RWLOCK)
      wait->holder = wait->call.holder >> 32;
    link_to_holder(wait, waits, count);
  }
  number_deadlocks(activities, waits, count);
  for (uint32_t i = 0; i < count; i++)
    if (waits[i].is_certain)
      share_holder(&waits[i], waits, count);
  return count;
}
