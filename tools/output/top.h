/* Writes the tables of `ctftrace top`. */
#pragma once

#include "tools/analysis/top.h"

/* Fits a window of that size. With SIZE_MAX for both, nothing is cut. */
void write_top_text(struct output *out, struct top *top, size_t columns, size_t lines);
void write_top_json(struct output *out, const struct top *top);
