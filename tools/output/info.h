/* A trace's summary, for people or as JSON. */
#ifndef TOOLS_OUTPUT_INFO_H
#define TOOLS_OUTPUT_INFO_H

#include "tools/analysis/summary.h"
#include "tools/util/output.h"

/* `all` lists every process and stream, however many there are. */
void write_info_text(struct output *out, const struct summary *summary, bool all);
void write_info_json(struct output *out, const struct summary *summary);

#endif
