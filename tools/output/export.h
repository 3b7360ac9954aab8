/* The formats of `ctftrace export`. */
#pragma once

#include "tools/analysis/analysis.h"
#include "tools/analysis/flame.h"

/* Call it before the pass: it adds an observer, which writes as the events come. */
void export_chrome(struct output *out, struct analysis *analysis);

/* Also before the pass. With WEIGHTS, it writes all that the trace has, and the timelines. */
void export_speedscope(struct output *out, struct analysis *analysis, enum weight weight);

/* Call these after the pass. With WEIGHTS, they take the first weight that the trace has. */
void export_folded(struct output *out, struct analysis *analysis, enum weight weight);
void export_pprof(struct output *out, struct analysis *analysis, enum weight weight);

/* What those share (weights.c). `nodes` are from flame_build(). */

bool export_has_weight(const struct dict *nodes, enum weight weight);
enum weight export_first_weight(const struct dict *nodes);
void export_warn_of_weight(const struct dict *nodes, const struct analysis *analysis,
                           enum weight weight);

static inline const char *export_weight_unit(enum weight weight) {
  return weight == WEIGHT_ALLOCATIONS ? "none" : weight < WEIGHT_WAIT ? "bytes" : "nanoseconds";
}

static inline const char *export_node_name(const struct flame_node *node) {
  return *node->name ? node->name : "(unnamed)";
}
