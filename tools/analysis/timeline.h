/* What the page shows over time, gathered during the pass and bounded for any trace. */
#pragma once

#include "tools/analysis/analysis.h"
#include "tools/util/output.h"

enum {
  TIMELINE_SLOTS = 4000,    /* Equal parts of the trace's time, for graphs and for activity. */
  TIMELINE_SPANS = 50000,   /* The longest calls and scopes are kept... */
  TIMELINE_INSTANTS = 5000, /* ...and the latest of users' other events. */
  TIMELINE_COUNTERS = 8,
  TIMELINE_MESSAGE = 300, /* Bytes of a log line. */
};

/* One thread of one process. */
struct track {
  const struct thread *thread;
  int64_t first_ns, last_ns;
  uint64_t steps;
  size_t first_slot, slot_count, slot_capacity, sampled_capacity;
  uint32_t *activity; /* Steps in each slot, from `first_slot`. */
  bool *sampled;      /* Whether it was seen to run there; NULL if nowhere. */
};

struct interval {
  int64_t start_ns;
  uint64_t duration_ns;
  const char *name, *subject;
  uint32_t track;
  uint8_t category;
  bool unfinished;
};

/* A value over time. A slot's `high` is NaN if the value did not change in it. */
struct series {
  const char *name;
  double high[TIMELINE_SLOTS], last[TIMELINE_SLOTS];
};

struct timeline {
  struct observer observer;
  struct analysis *analysis;
  struct dict tracks;
  struct track *recent_track;
  struct interval spans[TIMELINE_SPANS]; /* A heap, with the shortest on top. */
  struct interval instants[TIMELINE_INSTANTS];
  char *messages[TIMELINE_INSTANTS]; /* The subjects of those that are log lines. */
  uint64_t spans_seen, instants_seen;
  struct series heap, counters[TIMELINE_COUNTERS];
};

/* Adds it to the analysis's observers. */
struct timeline *timeline_new(struct analysis *analysis);
/* A process's largest resident size in the window; it also fills `series`, unless that is NULL. */
uint64_t resident_series(struct analysis *analysis, const struct process *process,
                         struct series *series);
void timeline_free(struct timeline *timeline);
