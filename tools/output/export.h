/* The formats of `ctftrace export`. */
#pragma once

#include "tools/analysis/analysis.h"
#include "tools/analysis/flame.h"

/* Call it before the pass: it adds an observer, which writes as the events come. */
void export_chrome(struct output *out, struct analysis *analysis);

/* Call it after the pass. With WEIGHTS, it takes the first weight that the trace has. */
void export_folded(struct output *out, struct analysis *analysis, enum weight weight);
