/* percentile(X, PERCENT) and median(X) for SQL: the smallest value that at least that share of all
 * values do not exceed. They are exact, and take bounded memory. */
#pragma once

#include <sqlite3.h>

void add_percentile_functions(sqlite3 *db);
