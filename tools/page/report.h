/* The report as one HTML file. */
#pragma once

#include "tools/analysis/sections.h"
#include "tools/page/timeline.h"

/* `timeline` has watched the report's pass. */
void write_page(struct output *out, struct report *report, const struct timeline *timeline);
