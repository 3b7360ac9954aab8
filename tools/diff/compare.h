/* Finds the changes between two sides that are large enough to mean something, and ranks them. */
#pragma once

#include "common/base/values.h"
#include "tools/diff/rows.h"

/* A report has hundreds of rows, and chance alone must not change one of them. */
enum { STANDARD_ERRORS = 4, LEAST_SAMPLES = 3 };

struct diff_options {
  uint32_t chosen;               /* A bit for each figure. */
  const char *names;             /* A list of patterns that rows must match, or NULL. */
  uint64_t least[CELL_TIME + 1]; /* By type: smaller changes are ignored. */
  uint64_t least_percentile;
  bool is_gate;
  double limit; /* Of the gate, in percent. */
};

struct change {
  const struct row *row;
  enum figure_id figure;
  uint64_t noise; /* The least change that would have counted. */
  double share;   /* Its size beside the figure's sum over all rows. It gives the rank. */
  bool is_over;   /* It fails the gate. */
};

/* A figure that was not compared, in some rows or in all. */
struct refusal {
  enum figure_id figure;
  int side; /* Which does not know it; SIDES for both. */
  const char *why;
  size_t rows;       /* 0 for the whole figure. */
  const char *first; /* The name of the first of those. */
  bool fails_gate;   /* False where neither side was meant to have it. */
};

struct diff {
  struct side sides[SIDES];
  struct diff_options options;
  struct rows rows;
  struct change *changes; /* The largest share first. */
  size_t change_count, change_capacity, over_count;
  /* For each figure, a change of its sum that sampling may explain, but probably does not. */
  struct change unsure[FIGURES];
  struct dict refusals;
  uint32_t compared;             /* A bit for each figure that was, in any row. */
  struct span unmatched_name;    /* The first item of `names` that no row has, or empty. */
  const struct process *crashed; /* One on the new side, where the old has none; or NULL. */
  enum { GATE_PASSED, GATE_GREW, GATE_UNKNOWN } gate;
};

/* Call it once both sides are finished. */
void diff_compare(struct diff *diff);
void diff_free(struct diff *diff);
