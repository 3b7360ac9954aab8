/* The part of a buffer file that says what each thread is in the middle of. The thread writes it
 * with plain stores; a drain, or any other process, reads it through ring/waits.h. */
#pragma once

#include <stdint.h>

enum { ACTIVITY_LIMIT = 4096, CALL_DEPTH = 2, WATCHED_SCOPES = 5 };

enum call_kind {
  CALL_PLAIN,
  CALL_CONDITION, /* It lets go of a mutex while it waits. */
  /* These wait for one thread. With CALL_TIMED they give up by themselves. */
  CALL_MUTEX,
  CALL_RWLOCK,
  CALL_JOIN,
  CALL_TIMED = 8,
};

struct open_call {
  /* 0 while the rest changes, and after the call. No two calls of a thread share it, so a reader
   * that finds it unchanged has read one call's fields. */
  uint64_t began;
  uint64_t object; /* A lock's address, a pthread_t, a pid, or one or two descriptors. */
  uint64_t caller;
  uint64_t frame;  /* The wrapper's stack pointer. */
  uint64_t holder; /* Of a lock; see holder_word(). Other threads of the process store it too. */
  uint32_t stack, kind;
  uint32_t class, unused; /* Its id times CHANNEL_COUNT, plus its channel. */
};

/* An open run that a trigger asks about, or whose begin is held. The thread that ends it clears
 * `began`. */
struct watched_scope {
  uint64_t began;
  uint32_t class;    /* Of its first event; plus SCOPE_IS_HELD. */
  uint32_t after_ms; /* From this age on it meets a trigger; 0 if it never does. */
};
#define SCOPE_IS_HELD 0x80000000U
#define SCOPE_IS_FILLING UINT64_MAX /* In `began`. */

struct activity {
  uint32_t depth; /* A stream's read, or a signal handler's call, lies inside another call. */
  uint32_t tid;
  struct open_call calls[CALL_DEPTH];
  uint64_t pthread; /* 0 once the thread has ended. */
  char name[16];
  /* From the drain: `began` of the last call in a deadlock, and of the last call and scope that
   * met a trigger. Each causes one snapshot. */
  uint64_t deadlocked, call_triggered, scope_triggered;
  uint64_t unused;
  struct watched_scope scopes[WATCHED_SCOPES];
};
_Static_assert(sizeof(struct activity) == 256, "a change of layout needs a new FORMAT_VERSION");

/* A lock changes hands while a thread waits for it, so a holder that was read once proves nothing
 * later. But a holder cannot let go while it is in a call. So beside its tid stands a hash of both
 * threads' calls, and the word is certain for as long as both last. `holder_began` may be 0. */
static inline uint64_t holder_word(uint32_t tid, uint64_t waiter_began, uint64_t holder_began) {
  const uint64_t odd = 0x9e3779b97f4a7c15ULL;
  uint32_t proof = holder_began ? ((waiter_began * odd + holder_began) * odd) >> 32 | 1 : 0;
  return (uint64_t)tid << 32 | proof;
}

/* Copies a call that may be changing. False if there is none, or it has just ended. */
static inline _Bool call_read(const struct open_call *call, struct open_call *copy) {
#define READ(field) .field = __atomic_load_n(&call->field, __ATOMIC_RELAXED)
  uint64_t began = __atomic_load_n(&call->began, __ATOMIC_ACQUIRE);
  *copy = (struct open_call){.began = began,
                             READ(object),
                             READ(caller),
                             READ(holder),
                             READ(stack),
                             READ(kind),
                             READ(class)};
#undef READ
  __atomic_thread_fence(__ATOMIC_ACQUIRE); /* Pairs with the fence in call_fill(). */
  return began && began == __atomic_load_n(&call->began, __ATOMIC_RELAXED);
}

/* The same for a run. */
static inline _Bool scope_read(const struct watched_scope *scope, struct watched_scope *copy) {
  copy->began = __atomic_load_n(&scope->began, __ATOMIC_ACQUIRE);
  copy->class = __atomic_load_n(&scope->class, __ATOMIC_ACQUIRE);
  copy->after_ms = __atomic_load_n(&scope->after_ms, __ATOMIC_ACQUIRE);
  return copy->began && copy->began != SCOPE_IS_FILLING &&
         copy->began == __atomic_load_n(&scope->began, __ATOMIC_RELAXED);
}

/* Copies a thread's innermost call. */
static inline _Bool innermost_call(const struct activity *activity, struct open_call *copy,
                                   uint32_t *level) {
  *level = __atomic_load_n(&activity->depth, __ATOMIC_ACQUIRE) - 1;
  return *level < CALL_DEPTH && call_read(&activity->calls[*level], copy);
}
