/* The formats of `ctftrace export`. Each runs the analysis, which is open, and writes its result.
 */
#ifndef TOOLS_REPORT_EXPORT_EXPORT_H
#define TOOLS_REPORT_EXPORT_EXPORT_H

#include "tools/output/flame.h"

void export_chrome(struct output *out, struct analysis *analysis);

/* With WEIGHTS, it takes the first weight that the trace has. */
void export_folded(struct output *out, struct analysis *analysis, enum weight weight);

#endif
