/* A trace's summary, for people or as JSON. */
#pragma once

#include "tools/analysis/summary.h"
#include "tools/util/output.h"

/* `all` lists every process and stream, however many there are. */
void write_info_text(struct output *out, const struct summary *summary, bool all);
void write_info_json(struct output *out, const struct summary *summary);
