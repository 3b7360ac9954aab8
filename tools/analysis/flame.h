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
  bool is_function, is_program;
  uint64_t self[WEIGHTS];
};

/* Fills a dict of nodes, parents first. `weights` has a bit for each that is wanted. */
void flame_build(struct dict *nodes, struct analysis *analysis, unsigned weights);
/* The same for all weights. `leaves` gets the node of each subject of a breakdown, and of each
 * thread the node for the rest of its time; flame_leaf() finds one, or gives NULL. */
void flame_build_with_leaves(struct dict *nodes, struct analysis *analysis, struct map *leaves);
static inline struct flame_node *flame_leaf(const struct map *leaves, const void *subject) {
  return map_pointer(leaves, (uintptr_t)subject + 1);
}
/* The same as the first, with a node for each line of a function. */
void flame_build_by_line(struct dict *nodes, struct analysis *analysis, unsigned weights);
