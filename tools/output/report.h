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
void json_notes(struct json *json, struct report *report);
