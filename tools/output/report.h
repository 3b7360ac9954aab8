/* The three ways to write a report. */
#pragma once

#include "tools/analysis/sections.h"
#include "tools/analysis/timeline.h"
#include "tools/util/json.h"

/* `rows` of 0 picks as many as fill a screen. */
void write_text(struct output *out, struct report *report, size_t rows);
void write_json(struct output *out, struct report *report);
void write_page(struct output *out, struct report *report, const struct timeline *timeline);

/* The members `notes` and `exact`, which the JSON and the page share. */
/* A figure, or null. */
void json_unless(struct json *json, const char *key, bool is_unknown, uint64_t number);
/* The members that say which time the analysis covers, and what caused its snapshot. */
void json_coverage(struct json *json, const struct analysis *analysis);
void json_notes(struct json *json, struct report *report);
