/* All of the runtime's thread-local storage. It is static where the loader has room for that, and
 * only then can the inline code reach it. */
#pragma once

#include <stdbool.h>

#include <ctftrace/detail/guard.h>

/* A thread's part of the memory that fork wipes, so that no child writes into its parent's buffer.
 */
struct thread_wiped {
  uint32_t id_limit; /* See struct ctftrace_thread. */
  struct activity *activity;
  struct activity *inline_activity; /* The same, while wrappers may begin calls by themselves. */
};

struct own {
  struct ctftrace_thread open;
  struct thread *thread;      /* NULL before its first event. */
  struct thread_wiped *wiped; /* Never NULL. */
  bool is_muted;
  bool is_counted; /* In `counted_threads`. */
  bool has_awaited_exit, child_has_filter, stepped_aside, paused_for_fork;
  bool is_consumer;
  bool is_barred; /* See sampler/timers.h. */
  uint8_t lock_depths[2];
  unsigned wrong_guesses; /* Of the stack walk. */
  struct {
    uintptr_t low, high;
  } stack; /* The part of its own that is known to be readable. */
  struct {
    size_t countdown; /* See common/format/heap_sampling.h. */
    uint64_t random;
    uint32_t epoch; /* The buffer for which the countdown was drawn. */
  } heap;
  uint64_t passed_on_ns;
  const struct sample *sample; /* While the sampler's handler runs. */
  char *signal_stack;
  size_t signal_stack_size;
  char *held_stack; /* The program's, while the kernel has ours in its place. */
  size_t held_stack_size;
};

/* From the thread pointer to it, in every thread; 0 where that is not so, or not known yet. */
extern intptr_t own_offset;

#if defined(TLS_DESCRIPTORS) && defined(PIC)
CTFTRACE_API extern __thread struct own ctftrace_hook_own;
struct own *own_find(void);
static inline struct own *own(void) {
  intptr_t offset = __atomic_load_n(&own_offset, __ATOMIC_RELAXED);
  return CTFTRACE_LIKELY_(offset) ? (void *)(ctftrace_thread_pointer_() + offset) : own_find();
}
#else
CTFTRACE_API extern __thread struct own ctftrace_hook_own
    __attribute__((tls_model("initial-exec")));
CTFTRACE_INLINE_ struct own *own(void) {
  return &ctftrace_hook_own;
}
#endif

/* Sets `own_offset`, if it can be, and returns whether the inline code can use it. */
bool own_is_static(void);

/* Gives the thread a record, or with NULL takes it away. */
void own_adopt(struct thread *thread, struct thread_wiped *wiped);

/* While the runtime itself calls libc, the thread is muted: its events are ignored, and wrappers
 * with side effects (threads, signals, the environment) must only forward. */
static inline bool thread_is_muted(void) {
  return own()->is_muted;
}
/* Returns what unmute() takes. */
bool mute(void);
void unmute(bool was_muted);
