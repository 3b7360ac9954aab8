/* The runtime's two locks; see lock.h. */
#include "libctftrace/state/lock.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/sanitizer.h"
#include "common/base/sys.h"
#include "libctftrace/state/host.h"
#include "libctftrace/state/own.h"

enum lock { PROCESS, CONTROL };
enum { FREE, HELD, WANTED };

static struct fork_wiped without_memory;
struct fork_wiped *fork_wiped = &without_memory;
static uint64_t masks[2]; /* Of each holder, from before it took the lock. */

static uint32_t *lock_word(enum lock lock) {
  static uint32_t state; /* 0, then 1 while the page is being made, then 2. */
  if (__atomic_load_n(&state, __ATOMIC_ACQUIRE) != 2) {
    if (__atomic_compare_exchange_n(&state, &(uint32_t){0}, 1, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED)) {
      struct fork_wiped *page = pages_alloc_wiped(sizeof *page);
      __atomic_store_n(&fork_wiped, page ? page : &without_memory, __ATOMIC_RELEASE);
      __atomic_store_n(&state, 2, __ATOMIC_RELEASE);
    }
    while (__atomic_load_n(&state, __ATOMIC_ACQUIRE) != 2)
      sys_call(SYS_sched_yield);
  }
  return &fork_wiped->locks[lock];
}

/* Where two tasks share TLS, `depths` does not say which of them holds a lock. */
bool tls_is_shared;
static long holders[2];

/* Under preload an event may come from a thread that the sanitizer has yet to set up. There it
 * needs no telling either, as our calls pass it by. */
static bool may_annotate(void) {
  return !is_preloaded() && !sanitizer_is_starting();
}

static void take(enum lock lock) {
  long self = tls_is_shared ? sys_call(SYS_gettid) : 0;
  if (own()->lock_depths[lock] && __atomic_load_n(&holders[lock], __ATOMIC_RELAXED) == self) {
    own()->lock_depths[lock]++;
    return;
  }
  uint64_t mask = signals_block();
  uint32_t *word = lock_word(lock);
  if (!__atomic_compare_exchange_n(word, &(uint32_t){FREE}, HELD, false, __ATOMIC_ACQUIRE,
                                   __ATOMIC_RELAXED))
    /* The time limit is for a holder whose sandbox forbids the wake-up. It grows, or else thousands
     * of waiters would take the processors from the holder. */
    for (uint64_t limit = 10 * MILLISECOND;
         __atomic_exchange_n(word, WANTED, __ATOMIC_ACQUIRE) != FREE;
         limit *= limit < SECOND ? 2 : 1)
      futex_wait(word, WANTED, limit);
  own()->lock_depths[lock] = 1;
  __atomic_store_n(&holders[lock], self, __ATOMIC_RELAXED);
  masks[lock] = mask;
  if (may_annotate())
    sanitizer_note_taken(&masks[lock]);
}

static void give(enum lock lock) {
  if (!own()->lock_depths[lock] || --own()->lock_depths[lock])
    return;
  if (may_annotate())
    sanitizer_note_given(&masks[lock]);
  uint64_t mask = masks[lock];
  __atomic_store_n(&holders[lock], 0, __ATOMIC_RELAXED);
  if (__atomic_exchange_n(&fork_wiped->locks[lock], FREE, __ATOMIC_RELEASE) == WANTED)
    futex_wake(&fork_wiped->locks[lock]);
  signals_restore(mask);
}

void process_lock(void) {
  take(PROCESS);
}

void process_unlock(void) {
  give(PROCESS);
}

void control_lock(void) {
  take(CONTROL);
}

void control_unlock(void) {
  give(CONTROL);
}

void fork_wipe(void) {
  memset(fork_wiped, 0, sizeof *fork_wiped);
}
