/* The slowest runs, groups of runs, and the scopes open at a crash. All need details_start(). */
#pragma once

#include "tools/analysis/sums.h"
#include "tools/analysis/table.h"

/* NULL if a scope of the trace has that field, and else a list of those that scopes have. */
const char *group_fields_unless_known(struct analysis *analysis, const char *field);

/* The tables within rows: of `slowest`, and of a process that crashed. */
enum {
  PART_TIME,
  PART_COUNT,
  PART_MAX,
  PART_KIND,
  PART_NAME,
  PART_OBJECT,
  PART_HOLDING,
  PART_HELD_BY,
  PART_HELD,
};
enum { OPEN_SCOPE_START, OPEN_SCOPE_NAME, OPEN_SCOPE_LABEL, OPEN_SCOPE_THREAD, OPEN_SCOPE_TID };
extern const struct column slowest_columns[], part_columns[], open_scope_columns[];
void fill_slowest(struct analysis *analysis, struct table *table);
/* Innermost first, to be freed; NULL unless the process crashed. */
struct table *crash_scopes(struct analysis *analysis, const struct process *process);
