/* What the runtime keeps for each thread. Records and their rings pass on to later threads. */
#pragma once

#include <urcu/list.h>

#include "libctftrace/ring/writer.h"
#include "libctftrace/state/activities.h"
#include "libctftrace/state/process.h"

enum { LANES = 8 };

/* A thread's way into one ring. */
struct route {
  struct ring_writer *writer;
  /* The last time that there was no room. */
  bool drains_itself; /* That is what made space the last time. */
  bool stalled;
  uint32_t stalled_progress;
  size_t stalled_size;
  uint64_t retry_ns;
};

/* A signal handler that interrupts a write takes the next lane, so each ring has one writer. */
struct lane {
  uintptr_t guard; /* Lane 0 uses that of the inline code. */
  uintptr_t stack; /* Of the write that has it. */
  uint64_t last_run;
  struct route routes[CHANNEL_COUNT];
  struct conditions *conditions;
  /* Between event_reserve() and event_publish(). */
  const unsigned char *reserved;
  struct route *reserved_route;
};

/* The runs that TRACE_BEGIN has opened. Those past the first few lie in a circle of their own. */
enum { NEAR_SPANS = 16, FAR_SPANS = 16384 };
struct open_spans {
  uint32_t count;
  struct open_span {
    const struct event_class *end;
    uint32_t place, times_off;
    struct ctftrace_run run;
  } near[NEAR_SPANS], *far;
};

struct thread {
  struct thread_wiped *wiped;
  uint32_t epoch;
  uint32_t tid;
  bool exiting;
  bool borrowed;                          /* A vfork child may be running in its place. */
  bool shared;                            /* A clone with its TLS may be running beside it. */
  uint64_t wait_debt_ns, waited_until_ns; /* Time that it has waited and not yet made up for. */
  uint32_t names_seen;
  uint64_t name_read_ns;
  char name[16];
  void *interrupted; /* The signal's context, while a crash or a sample is written. */
  struct lane lanes[LANES];
  struct open_spans spans;
  uint32_t activity_index;
  bool lacks_activity; /* There was no room for one. */
  struct cds_list_head link;
};

struct thread *thread_renew(void);
/* NULL where nothing is being recorded, or memory is short. Call process_check() first. */
static inline struct thread *thread_get(void) {
  struct thread *thread = own()->thread;
  return CTFTRACE_LIKELY_(thread && thread->epoch == LOAD(process.epoch)) ? thread : thread_renew();
}

struct activity *thread_take_activity(struct thread *thread);
/* NULL where there is no room. */
static inline struct activity *activity_of(struct thread *thread) {
  return LOAD(thread->wiped->activity) ?: thread_take_activity(thread);
}

/* The number before the first of 2^40 run ids that no other caller gets. */
uint64_t take_run_ids(void);

/* Lets the inline code write into the thread's open packet, or shuts it out. */
void thread_export(struct thread *thread);
/* Whether the inline code has the open packet as it is. */
bool thread_is_exported(const struct thread *thread);
void thread_refresh_name(void);
/* Cheap enough for each slow path; looks only now and then. */
void thread_check_name(struct thread *thread);
void threads_renamed(void);

/* `at_thread_exit` runs as each watched thread ends, and calls thread_note_exit(). */
void threads_init(void (*at_thread_exit)(void *));
void thread_watch_for_exit(void);
void thread_note_exit(void);

/* The host's threads that are known. */
extern uint32_t counted_threads;

/* Under the process lock. */
void threads_retire_rings(void);
/* Returns whether the thread that forked was in the middle of a write. */
bool threads_after_fork(void);
