/* Pieces of JSON that the report, the page and the exports share. */
#ifndef TOOLS_REPORT_VIEW_JSON_H
#define TOOLS_REPORT_VIEW_JSON_H

#include "tools/output/report.h"

/* A string, or null. */
void json_text(struct output *out, const char *text);
/* Whole numbers keep all 64 bits. */
void json_real(struct output *out, long double value);
/* A comma, unless this is item 0. */
void json_comma(struct output *out, size_t index);

/* `"exact": ..., "notes": [...]` */
void json_notes(struct output *out, struct report *report);

#endif
