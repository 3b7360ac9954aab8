/* Integers from 2^63 to 2^64 - 1, which SQLite lacks. Each is a blob of twenty decimal digits: that
 * sorts and compares rightly among all integers, and counts as the nearest double in arithmetic.
 * No other value of a trace is a blob. */
#pragma once

#include <sqlite3.h>

#include "tools/query/datum.h"

enum { LARGE_DIGITS = 20 };

void large_digits(uint64_t value, char digits[LARGE_DIGITS + 1]);
void result_unsigned(sqlite3_context *context, uint64_t value);
/* A text lasts as long as the value. Any other blob comes as text. */
struct datum datum_of_sql(sqlite3_value *value);

/* Writes JSON with those integers as strings, since SQLite would round them. */
void out_json_for_sql(struct output *out, const char *json, size_t length);
/* The statement with those integers as blobs, to be freed. */
char *with_large_literals(const char *statement);

/* A sum() that is exact for them, as_signed() and as_unsigned(). */
void add_large_functions(sqlite3 *db);
