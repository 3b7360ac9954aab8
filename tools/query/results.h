/* Runs a statement, and writes its rows as they come. */
#pragma once

#include <sqlite3.h>

#include <stdbool.h>

enum result_format { RESULT_TABLE, RESULT_CSV, RESULT_JSONL };

/* False if the statement fails. */
bool write_results(sqlite3_stmt *statement, enum result_format format);
