/* The two ways to write a comparison. */
#pragma once

#include "tools/diff/compare.h"

/* At most `rows` changes of each section, and besides them all that fail the gate. */
void diff_write_text(struct output *out, const struct diff *diff, size_t rows);
void diff_write_json(struct output *out, const struct diff *diff);
