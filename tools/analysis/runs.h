/* Inside the analysis: the runs of scopes that have begun and not ended.
 *
 * Those that are open on a thread now are `thread->innermost` and each one's `outer`. An async run
 * is on no thread. Nor is one that has outlived the run around it, or its thread. */
#pragma once

#include "tools/analysis/observer.h"

struct run {
  struct half half; /* With the time of its start. */
  struct scope *scope;
  struct thread *thread; /* Where it began. */
  const struct stream *stream;
  struct run *outer, *inner;
  bool is_on_thread;
  bool is_exact; /* It has a number, so that its end can be told from any other. */
  bool is_held;  /* Its begin was written late. */
  uint64_t id;

  /* The fields of its first event: NULL, or what each observer's keep() made of them. */
  char **kept;
  const struct ctfread_class *kept_class;

  /* For scopes.c. */
  struct scope_path *path;
  uint64_t covered, sampled_before_ns;
  struct scope *outlived;
  int64_t left_ns; /* When its thread ended, if it has; else 0. */

  /* For details.h. */
  struct run_detail *detail; /* May be NULL. */
  bool is_summed;            /* Its parts have gone to the run around it. */
  bool lacks_parts;          /* Those of a run within it have not. */

  /* For functions.c. */
  struct place *entered_at;
  struct run *caller, *callee; /* On the same stack. */
  uint64_t sp;

  /* For flows.c. */
  struct flow_point *points;
  size_t point_count, point_capacity;
};

/* The run is on no thread yet. */
struct run *run_open(struct analysis *analysis, struct thread *thread, struct scope *scope,
                     const struct run_class *class, const struct ctfread_item *event);
void run_close(struct analysis *analysis, struct run *run);
void runs_free(struct analysis *analysis);

void run_enter_thread(struct run *run);
void run_leave_thread(struct run *run);
/* How many runs of a scope are open on a thread. */
uint32_t runs_on_thread(const struct thread *thread, const struct scope *scope);

/* NULL if none is open. */
static inline struct run *oldest_run(const struct analysis *analysis) {
  return (struct run *)TAILQ_FIRST(&analysis->runs.all);
}

/* Of functions.c. Before a run with an `entered_at` is freed. */
void functions_forget_run(struct run *run);
