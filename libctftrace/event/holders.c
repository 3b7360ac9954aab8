/* Reads the owners that glibc keeps in its locks; see holders.h. */
#include "libctftrace/event/holders.h"

#include <pthread.h>

#include "common/elf/peek.h"
#include "libctftrace/session/requests.h"
#include "libctftrace/state/activities.h"
#include "libctftrace/state/process.h"

/* Bits of a glibc mutex's kind. */
enum { MUTEX_TYPE = 3, MUTEX_SHARED = 128 };

struct waiter {
  struct activity *activity;
  struct open_call call;
  uint32_t level;
};

static uint32_t kind_of(const struct waiter *waiter) {
  return waiter->call.kind & ~CALL_TIMED;
}

/* Another thread's wait may end, and its lock be unmapped, at any moment: so that one is copied.
 * The owner of a lock between processes may be a tid of another namespace, and is left out. So is
 * the waiter itself, where its call does not wait but fails or counts. */
static uint32_t owner_of(const struct waiter *waiter, bool is_own) {
  union lock {
    pthread_mutex_t mutex;
    pthread_rwlock_t rwlock;
  } copy;
  bool is_mutex = kind_of(waiter) == CALL_MUTEX;
  size_t size = is_mutex ? sizeof copy.mutex : sizeof copy.rwlock;
  const union lock *lock = is_own ? (const void *)(uintptr_t)waiter->call.object : &copy;
  if (!is_own && peek(&copy, waiter->call.object, size) != size)
    return 0;
  uint32_t tid = LOAD(waiter->activity->tid);
  uint32_t owner =
      is_mutex ? LOAD(lock->mutex.__data.__owner) : LOAD(lock->rwlock.__data.__cur_writer);
  if (!is_mutex)
    return owner == tid || LOAD(lock->rwlock.__data.__shared) ? 0 : owner;
  int kind = LOAD(lock->mutex.__data.__kind), type = kind & MUTEX_TYPE;
  bool returns = type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK;
  return kind & MUTEX_SHARED || (owner == tid && returns) ? 0 : owner;
}

static bool look_at(struct waiter *waiter, struct activity *activity) {
  waiter->activity = activity;
  return activity && innermost_call(activity, &waiter->call, &waiter->level);
}

static bool still_waits(const struct waiter *waiter) {
  return LOAD_ACQUIRE(waiter->activity->calls[waiter->level].began) == waiter->call.began;
}

/* Notes who holds the waiter's lock. True if that thread is in a call, and so keeps it. */
static bool note_holder(const struct waiter *waiter, struct waiter *holder, bool is_own) {
  uint32_t tid = owner_of(waiter, is_own);
  if (!tid)
    return false;
  bool keeps = look_at(holder, activity_with_tid(tid)) && holder->call.kind != CALL_CONDITION &&
               owner_of(waiter, is_own) == tid;
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  keeps = keeps && still_waits(holder);
  uint64_t *word = &waiter->activity->calls[waiter->level].holder, seen = LOAD(*word);
  uint64_t found = holder_word(tid, waiter->call.began, keeps ? holder->call.began : 0);
  /* Of two that race, a certain word must win over one that is out of date. */
  while (
      still_waits(waiter) && (keeps ? still_waits(holder) : !seen) &&
      !__atomic_compare_exchange_n(word, &seen, found, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
    continue;
  return keeps;
}

void holders_note(struct activity *own) {
  struct waiter waiter, holder;
  /* Of two threads that begin to wait at once, one must see the other's wait. */
  FULL_FENCE();
  if (!look_at(&waiter, own))
    return;
  /* The chain may lead into a cycle that this thread is no part of; `mark` catches that. */
  const struct activity *mark = own;
  for (uint32_t steps = 1; kind_of(&waiter) >= CALL_MUTEX; waiter = holder, steps++) {
    bool goes_on = kind_of(&waiter) == CALL_JOIN
                       ? look_at(&holder, activity_with_pthread(waiter.call.object))
                       : note_holder(&waiter, &holder, steps == 1);
    if (goes_on && holder.activity == own) {
      STORE(process.header->has_had_cycle, 1);
      mark_wanted(process.recording.page, process.serial);
    }
    if (!goes_on || holder.activity == own || holder.activity == mark)
      return;
    if (!(steps & (steps - 1)))
      mark = holder.activity;
  }
}
