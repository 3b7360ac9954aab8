/* What the page shows over time, gathered during the pass and bounded for any trace. */
#pragma once

#include "tools/analysis/analysis.h"
#include "tools/output/chrome_flows.h"
#include "tools/page/fields.h"

enum {
  TIMELINE_SLOTS = 4000,    /* Equal parts of the trace's time, for graphs and for activity. */
  TIMELINE_SPANS = 50000,   /* The longest calls and runs are kept, */
  TIMELINE_INSTANTS = 5000, /* the latest instants of each kind, */
  TIMELINE_POINTS = 20000,  /* and the latest points of flows. */
  TIMELINE_COUNTERS = 8,
};

/* One thread of one process. */
struct track {
  const struct thread *thread;
  int64_t first_ns, last_ns;
  uint64_t steps;
  bool is_blocked; /* It has a call that did not return. */
  size_t first_slot, slot_count, slot_capacity;
  struct activity {
    uint32_t steps : 31;
    bool has_sample : 1;
  } * activity; /* For each slot from `first_slot`. */
};

/* A call, a run or an instant. */
struct bar {
  int64_t start_ns;
  uint64_t duration_ns;
  const char *name, *subject;
  const char *mark;           /* Why it has no end, a log line's level, or NULL. */
  char *own_subject, *fields; /* It owns these; each may be NULL. */
  const struct stack *stack;
  uint32_t track;
  uint8_t category;
  bool is_blocked;
};

/* Apart, so that many of one kind do not push out a few of another. */
enum instant_kind { INSTANT_EVENT, INSTANT_LOG, INSTANT_WARNING, INSTANT_KINDS };

struct point {
  struct flow_point at;
  uint64_t flow; /* The same for all points of a flow. */
};

/* A value over time. A slot's `high` is NaN if the value did not change in it. */
struct series {
  const char *name;
  double high[TIMELINE_SLOTS], last[TIMELINE_SLOTS];
};

struct timeline {
  struct observer observer;
  struct analysis *analysis;
  struct breakdown breakdowns[BREAKDOWNS];
  struct field_texts field_texts;
  struct dict tracks;
  struct track *recent_track;
  struct bar spans[TIMELINE_SPANS]; /* A heap, with the first to go on top. */
  struct bar instants[INSTANT_KINDS][TIMELINE_INSTANTS];
  struct flows flows;
  struct point points[TIMELINE_POINTS];
  uint64_t spans_seen, instants_seen[INSTANT_KINDS], points_seen;
  uint64_t longest_dropped_ns; /* Of the spans that are not kept. */
  struct series heap, counters[TIMELINE_COUNTERS];
  uint64_t cpu_ns[TIMELINE_SLOTS];
};

/* Adds it to the analysis's observers. */
struct timeline *timeline_new(struct analysis *analysis);
void timeline_free(struct timeline *timeline);

/* NULL if the thread has had no step. */
const struct track *timeline_track(const struct timeline *timeline, const struct thread *thread);
/* A process's largest resident size in the window; it also fills `series`, unless that is NULL. */
uint64_t resident_series(struct analysis *analysis, const struct process *process,
                         struct series *series);
