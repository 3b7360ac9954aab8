/* While the runtime itself calls libc, the thread is muted: its events are ignored, and wrappers
 * with side effects (threads, signals, the environment) must only forward. */
#pragma once

#include <stdbool.h>

#include <ctftrace/inline.h>

#define THREAD_MUTED ((uintptr_t)1)
static inline bool thread_is_muted(void) {
  return ctftrace_thread.busy == THREAD_MUTED;
}

static inline uintptr_t mute(void) {
  uintptr_t busy = ctftrace_thread.busy;
  ctftrace_thread.busy = THREAD_MUTED;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return busy;
}
static inline void unmute(uintptr_t busy) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  ctftrace_thread.busy = busy;
}
