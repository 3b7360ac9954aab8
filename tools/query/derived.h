/* An observer that makes the rows of the tables which come from the analysis. */
#pragma once

#include <sys/queue.h>

#include "tools/analysis/analysis.h"
#include "tools/query/catalog.h"

struct row {
  STAILQ_ENTRY(row) link;
  enum relation_kind kind;
  const struct ctfread_trace *trace; /* May be NULL. */
  struct datum values[];
};

struct derived {
  struct observer observer;
  struct analysis *analysis;
  unsigned kinds;      /* A bit for each that is wanted. */
  bool has_stacks;     /* If not, no binary is opened for them, and their columns are NULL. */
  const char *subject; /* Of the latest step. */
  STAILQ_HEAD(, row) rows;
  struct known_stack *stacks; /* By their index. */
  size_t stack_count;
  struct map listed; /* The ids of those that have their rows. */
  struct output scratch;
};

void derived_start(struct derived *derived, struct analysis *analysis, unsigned kinds,
                   bool has_stacks);
/* The oldest row that has not been taken, for the caller to free; or NULL. */
struct row *derived_take(struct derived *derived);
void derived_free(struct derived *derived);

/* It is the same in every pass, and differs between recordings. The first use of a stack makes its
 * rows. `stack` may be NULL. */
struct datum stack_id(struct derived *derived, const struct ctfread_trace *trace,
                      const struct stack *stack);
