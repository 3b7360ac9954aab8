/* The figures that `diff` compares, and which of them one side knows. */
#pragma once

#include "tools/analysis/observer.h"
#include "tools/analysis/sections.h"

enum { OLD, NEW, SIDES };

enum figure_id {
  SCOPES_TOTAL,
  SCOPES_SELF,
  SCOPES_CPU,
  SCOPES_COUNT,
  SCOPES_P50,
  SCOPES_P99,
  CPU_SELF,
  CPU_TOTAL,
  MEMORY_BYTES,
  MEMORY_ALLOCATIONS,
  MEMORY_PEAK,
  LEAKS_BYTES,
  LEAKS_BLOCKS,
  FILES_TIME,
  FILES_READ,
  FILES_WRITTEN,
  FILES_CALLS,
  FILES_ERRORS,
  LOCKS_WAIT,
  FIGURES,
};

struct figure {
  const char *name; /* "scopes.total_ns": a section of the report, and a key of its rows. */
  enum section_id section;
  bool has_sum;        /* Its sum over all rows means something. */
  unsigned least_runs; /* A percentile needs so many. 0 for other figures. */
};

extern const struct figure figures[FIGURES];

int figure_column_index(enum figure_id id);
const struct column *figure_column(enum figure_id id);

/* Why a side does not know something. `why` is NULL if it does. */
struct doubt {
  const char *why;
  bool is_loss; /* The recording was meant to have it. */
};

struct side {
  struct observer observer;
  const char *path;
  struct analysis *analysis;
  struct report report;
  double sampled_squares; /* The sum of the squares of the CPU samples' weights. */
  bool has_libc_calls, has_functions;
  struct doubt doubts[FIGURES];
};

/* One before the pass, and one after it. */
void side_start(struct side *side, const char *path, struct analysis *analysis);
void side_finish(struct side *side);

/* How much of a figure one sample stands for; 0 if the figure is no estimate. */
double side_sample_weight(const struct side *side, enum figure_id id);
