/* Shows SQLite the tables of a trace, as virtual tables. */
#pragma once

#include <sqlite3.h>

#include "tools/query/scan.h"

/* Start with `{.dataset = dataset}`. */
struct virtual_tables {
  struct dataset *dataset;
  struct dict plans, names;
  bool has_large; /* SQLite has been given a value above INT64_MAX. */
};

void virtual_tables_add(struct virtual_tables *tables, sqlite3 *db);
/* After the database is closed. */
void virtual_tables_free(struct virtual_tables *tables);
