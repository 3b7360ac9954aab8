/* Inside the analysis: where processes and threads spent their time. usage.c has the kernel's
 * figures, samples.c the CPU samples, and thread_time.c joins both with the calls. */
#pragma once

#include "tools/analysis/sums.h"

/* The time of one thread at one stack within one path of scopes: sampled there, or in a call. */
struct time_use {
  const struct thread *thread;
  const struct scope_path *path;
  const struct stack *stack;
  const char *call, *lock; /* The first is NULL for samples. */
  uint64_t time_ns, sampled_in_call_ns;
  uint64_t waiting_ns; /* Its share of the thread's, once the pass is over. */
};

struct time_sums {
  uint64_t sampled_ns, in_calls_ns, sampled_in_calls_ns;
};

struct thread_time {
  int64_t first_ns, last_ns;
  int64_t whole_ns;                /* Events of it may be missing before this. */
  struct time_sums sums, at_whole; /* Within the window. */
  struct recent *recent;
  int64_t plain_from_ns; /* A call that begins after this holds none of those, and spans no gap. */
  int64_t ended_ns, next_with_tid_ns; /* Each is 0 if there is none. */
  uint64_t end_cpu_ns;

  /* Each sample's time, and `sums.sampled_ns` before it; only the latest are kept. */
  struct sample_mark {
    int64_t time_ns;
    uint64_t before_ns;
  } * samples;
  size_t sample_count, sample_capacity;
  bool has_dropped_samples;

  /* Once the pass is over: its life in the window, less its samples and its waiting. */
  uint64_t rest_ns, waiting_ns, uses_waiting_ns;
  const char *rest_name;
};

#define NOT_KNOWN "(not known)"

/* Lost samples could be anywhere. While they are this few, no share is more than 3 points off. */
static inline bool few_are_lost(const struct sampled *sampled) {
  return sampled->lost_ns <= sampled->cpu_ns / 33;
}
