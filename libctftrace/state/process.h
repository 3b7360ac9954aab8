/* The state of this process's recording. */
#pragma once

#include "common/base/arena.h"
#include "libctftrace/ring/buffer.h"
#include "libctftrace/session/recording.h"
#include "libctftrace/state/lock.h"
#include "libctftrace/state/own.h"

enum phase {
  PHASE_IDLE,
  PHASE_RECORDING,
  PHASE_LATE, /* The first process is exiting, and has each further event written at once. */
};

/* What the layers below the sampler call, once it has started. */
struct sampler_calls {
  void (*serve_request)(void); /* After the slots have gone stale. */
  void (*tend)(void);          /* Now and then. */
  void (*after_fork)(void);    /* Under the process lock, once the child has its buffer. */
};

/* Changed under the process lock. Events read it without, and find out through `epoch`. */
struct process {
  /* Never moves and is always readable: a buffer file lies over it, or else plain memory. */
  struct buffer_header *header;
  uint32_t phase;
  uint32_t epoch; /* Changes whenever a buffer begins or ends. */
  uint32_t pid;
  uint32_t serial;           /* Its number in the recording. */
  uint32_t parent, previous; /* ENV_PARENT and ENV_PREVIOUS, for the next buffer. */
  uint32_t slot_count;       /* Slot 0 serves the sites that have no class. */
  /* Atomic, as a write from the recording before may still be under way when they change. */
  _Atomic bool counts_cycles, flight, external, rations_waits;
  _Atomic bool all_by_call; /* The settings give every event more than its payload. */
  _Atomic bool is_watched;  /* Valgrind would report reading past a string's end. */
  _Atomic uint8_t context, header_choice;
  _Atomic uint64_t wait_ns;
  struct recording recording; /* Its mappings stay readable after its end. */
  struct buffer buffer;
  struct arena arena;
  const void *late_thread; /* The one that exits. */
  const struct sampler_calls *sampler;
};
extern struct process process;

static inline void tend_sampler(void) {
  const struct sampler_calls *sampler = LOAD_ACQUIRE(process.sampler);
  if (sampler)
    sampler->tend();
}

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

static inline uint64_t process_ticks(void) {
  return process.counts_cycles ? clock_cycles(&process.recording.page->clock) : monotonic_ns();
}

static inline const struct settings *process_settings(void) {
  return &process.recording.config->settings;
}

/* False in a vfork child, which only borrows this memory. */
bool process_is_own(void);

void phase_set(enum phase phase);
/* Tells whoever finishes the buffer how the process has ended. */
void announce_ending(enum ending ending, const char *cause);
