/* A report as text and as JSON. */
#pragma once

#include "tools/analysis/sections.h"
#include "tools/util/json.h"

/* `rows` of 0 picks as many as fill a screen. */
void write_text(struct output *out, struct report *report, size_t rows);
void write_json(struct output *out, struct report *report);

/* The first rows of one table under their titles, squeezed into that many columns. It leaves out
 * what says nothing: columns that are empty in all of those rows, and the words for no stack. */
void write_table(struct output *out, struct report *report, const struct table *table, size_t rows,
                 size_t columns);
/* `before_row` is white space, or NULL. */
void json_table(struct json *json, const char *key, const struct table *table,
                const char *before_row);

/* A figure, or null. */
void json_unless(struct json *json, const char *key, bool is_unknown, uint64_t number);
/* The members that say which time the analysis covers, and what caused its snapshot. */
void json_coverage(struct json *json, const struct analysis *analysis);
/* The members `notes` and `exact`. */
void json_notes(struct json *json, struct report *report);
