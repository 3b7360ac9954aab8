/* The three ways to write a comparison. */
#pragma once

#include "tools/diff/compare.h"
#include "tools/util/json.h"

extern const char *const side_names[SIDES + 1];

/* At most `rows` changes of each section, and besides them all that fail the gate. */
void diff_write_text(struct output *out, const struct diff *diff, size_t rows);
void diff_write_json(struct output *out, const struct diff *diff);
/* Both analyses need `wants_scope_paths`. */
void diff_write_page(struct output *out, const struct diff *diff);

/* The members `old` and `new`; and `not_compared` and `gate`. */
void diff_json_sides(struct json *json, const struct diff *diff);
void diff_json_verdict(struct json *json, const struct diff *diff);
