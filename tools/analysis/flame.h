/* All stacks and scopes merged into one tree by name, for flame graphs. */
#pragma once

#include "tools/analysis/sums.h"

enum weight {
  WEIGHT_ALLOCATIONS,
  WEIGHT_BYTES,
  WEIGHT_PEAK,
  WEIGHT_LEAKED,
  WEIGHT_WAIT,
  WEIGHT_IDLE,
  WEIGHT_TIME, /* Self time of scopes; it needs analysis->wants_scope_paths. */
  WEIGHT_CPU,  /* These two need it as well. */
  WEIGHT_WALL,
  WEIGHTS,
};

extern const char *const weight_names[WEIGHTS + 1]; /* NULL ends it. */

struct flame_node {
  struct flame_node *parent; /* NULL in a root. */
  const char *name;
  const char *file; /* This and `line` only from flame_build_by_line(); may be NULL. */
  unsigned line;
  bool is_function;
  uint64_t self[WEIGHTS];
};

/* Fills a dict of nodes, parents first. `weights` has a bit for each that is wanted. */
void flame_build(struct dict *nodes, struct analysis *analysis, unsigned weights);
/* The same, with a node for each line of a function. */
void flame_build_by_line(struct dict *nodes, struct analysis *analysis, unsigned weights);
