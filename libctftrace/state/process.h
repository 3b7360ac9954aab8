/* The state of this process's recording, and its beginning and end. */
#ifndef LIBCTFTRACE_RUNTIME_PROCESS_H
#define LIBCTFTRACE_RUNTIME_PROCESS_H

#include "common/base/arena.h"
#include "libctftrace/lifecycle/hooks.h"
#include "libctftrace/ring/buffer.h"
#include "libctftrace/session/recording.h"
#include "libctftrace/state/lock.h"

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

enum phase {
  PHASE_IDLE,
  PHASE_RECORDING,
  PHASE_LATE, /* The trace is finished, but the thread that exits may add to it. */
};

/* Changed under the process lock. Events read it without, and find out through `epoch`. */
struct process {
  /* Never moves and is always readable: a buffer file lies over it, or else plain memory. */
  struct buffer_header *header;
  uint32_t phase;
  uint32_t epoch; /* Changes whenever a buffer begins or ends. */
  uint32_t pid;
  /* Atomic, as a write from the recording before may still be under way when they change. */
  _Atomic bool counts_cycles, flight, external;
  _Atomic bool all_by_call; /* The settings need the library for every event. */
  _Atomic bool is_watched;  /* Valgrind would report reading past a string's end. */
  _Atomic uint8_t context, header_choice;
  _Atomic uint64_t wait_ns;
  struct recording *recording; /* Stays readable after its end. */
  struct bell *bell;
  struct buffer buffer;
  struct arena arena;
  const void *late_thread;
};
extern struct process process;

static inline bool is_recording(void) {
  return LOAD_ACQUIRE(process.phase) != PHASE_IDLE;
}

/* False once the buffer of that epoch has ended, even where another has begun since. */
static inline bool is_still_recording(uint32_t epoch) {
  return is_recording() && LOAD(process.epoch) == epoch;
}

/* For an event that reached no ring. One whose recording was stopped meanwhile is no loss. */
static inline bool count_lost(uint32_t epoch) {
  if (is_still_recording(epoch))
    ADD(process.header->discarded, 1);
  return false;
}

/* Once the trace is finished, nothing would mend an append that the exit cuts short. So other
 * threads then only fill their rings, and the one that exits takes their events along. */
static inline bool may_write_files(void) {
  return LOAD_ACQUIRE(process.phase) != PHASE_LATE || LOAD(process.late_thread) == &ctftrace_thread;
}

/* Starts the runtime at the first event, and gives a forked child a buffer of its own. */
void process_wake(void);
static inline void process_check(void) {
  if (CTFTRACE_UNLIKELY_(!LOAD_ACQUIRE(LOAD_ACQUIRE(fork_wiped)->ready)))
    process_wake();
}

/* False in a vfork child, which only borrows this memory. */
bool process_is_own(void);

/* Under the process lock: makes a buffer for `process.recording`, and lets events in. */
int buffer_begin(const char *rules, bool forked);
/* Under the process lock: lets go of the buffer. */
void buffer_end(void);
/* Under the process lock: keeps the counts for ctftrace_stats() after the buffer has gone. */
void stats_keep(void);
void phase_set(enum phase phase);

/* What cannot be done inside an event: the thread, the handlers, the unwinder. */
void process_equip(void);

/* Tells whoever finishes the buffer how the process has ended. */
void announce_ending(enum ending ending, const char *cause);
/* Completes the trace. With `ending` ENDING_NONE the process goes on without a recording. */
int process_finish(enum ending ending, const char *cause);
void process_after_fork(void);

/* While muted, a thread may call libc, and no event comes of it. */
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

#endif
