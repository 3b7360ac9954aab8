/* An indexed copy of a table's rows in a temporary file, for the inner loop of a join. */
#pragma once

#include <sqlite3.h>

#include "tools/query/scan.h"

enum { CONDITIONS_MAX = 16 };

/* `column SIGN value`. The value comes with each search. */
struct condition {
  int column;
  const char *sign; /* "=", "<", "<=", ">" or ">=". */
};

/* How a statement uses one table. */
struct plan {
  struct request request;
  struct condition conditions[CONDITIONS_MAX];
  int condition_count;
  bool has_run;
  sqlite3 *spool; /* NULL until it is filled. */
};

/* Reads the trace, and sets plan->spool. Returns whether a value was above INT64_MAX. */
bool spool_fill(struct plan *plan, struct dataset *dataset);

/* Starts a search for the rows that may meet the conditions. Its columns are the table's, and then
 * scan_row_id(). `*search` is NULL, or from an earlier call with the same plan. */
void spool_search(const struct plan *plan, sqlite3_value **values, sqlite3_stmt **search);
/* Moves to the next row; false at the end. */
bool spool_next(sqlite3_stmt *search);

/* For CREATE TABLE. */
const char *sql_type(enum datum_type type);
