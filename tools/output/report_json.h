/* The report for scripts. */
#ifndef TOOLS_OUTPUT_REPORT_JSON_H
#define TOOLS_OUTPUT_REPORT_JSON_H

#include "tools/output/report.h"
#include "tools/util/json.h"

void write_json(struct output *out, struct report *report);

/* The members `notes` and `exact`, which the page has too. */
void json_notes(struct json *json, struct report *report);

#endif
