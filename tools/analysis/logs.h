/* The report's section on log lines: how often each was written, and what it first said. */
#pragma once

#include "tools/analysis/sums.h"
#include "tools/analysis/table.h"

/* The sum that the events of a log line's class count for. `name` lasts as long as the analysis. */
struct log_sum *log_sum_of(struct analysis *analysis, const struct ctfread_class *event_class,
                           const char *name);
void log_sum_add(struct analysis *analysis, struct log_sum *sum, const struct ctfread_item *event);

extern const struct column log_columns[];
void fill_logs(struct analysis *analysis, struct table *table);
