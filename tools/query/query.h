/* Answers one statement of SQL about a trace. */
#pragma once

#include "tools/query/results.h"
#include "tools/query/scan.h"

/* Without a statement it lists the tables. Returns an enum exit_status. */
int query_run(struct dataset *dataset, const char *statement, enum result_format format);
