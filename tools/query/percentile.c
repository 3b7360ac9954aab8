/* Keeps the values, in a temporary file once they are many, and finds the one of a rank a few bits
 * at a time. */
#include "tools/query/percentile.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/query/large.h"
#include "tools/util/message.h"

enum { HELD_MOST = 1 << 14, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };
#define TOP_BIT (UINT64_C(1) << 63)
#define WHOLE UINT64_C(100000000) /* In millionths of a percent. */

struct values {
  struct datum *held;
  size_t held_count, capacity;
  FILE *file;
  uint64_t count, share;
  bool has_reals, has_negatives, has_large;
};

static void spill(struct values *values) {
  if (!values->file)
    values->file = tmpfile();
  if (!values->file ||
      fwrite(values->held, sizeof *values->held, values->held_count, values->file) !=
          values->held_count ||
      fflush(values->file) != 0)
    die(EXIT_FAILED, "percentile(): a temporary file in /tmp: %m");
  values->held_count = 0;
}

static void step(sqlite3_context *context, int count, sqlite3_value **arguments) {
  struct values *values = must_have(sqlite3_aggregate_context(context, sizeof *values));
  struct datum datum = datum_of_sql(arguments[0]);
  int type = count > 1 ? sqlite3_value_type(arguments[1]) : SQLITE_INTEGER;
  double percent = count > 1 ? sqlite3_value_double(arguments[1]) : 50;
  if ((type != SQLITE_INTEGER && type != SQLITE_FLOAT) || percent < 0 || percent > 100) {
    sqlite3_result_error(context, "percentile(): the second argument must be from 0 to 100", -1);
    return;
  }
  if (datum.type == DATUM_TEXT)
    sqlite3_result_error(context, "percentile(): a value is text, and not a number", -1);
  if (datum.type == DATUM_TEXT || datum.type == DATUM_NULL)
    return;
  if (values->held_count == HELD_MOST)
    spill(values);
  GROWN(values->held, values->capacity, values->held_count) = datum;
  values->held_count++;
  values->count++;
  values->share = llround(percent * 1e6);
  values->has_reals |= datum.type == DATUM_REAL;
  values->has_large |= datum.type == DATUM_UNSIGNED;
  values->has_negatives |= datum.type == DATUM_SIGNED && datum.i < 0;
}

/* Keys have the order of their values. */
static uint64_t key_of(const struct values *values, struct datum datum) {
  if (!values->has_reals && !(values->has_large && values->has_negatives))
    return values->has_large ? datum.u : datum.u ^ TOP_BIT;
  if (datum.type != DATUM_REAL)
    datum.real = datum.type == DATUM_SIGNED ? (double)datum.i : (double)datum.u;
  return datum.u & TOP_BIT ? ~datum.u : datum.u | TOP_BIT;
}

struct digit {
  uint64_t count;
  struct datum example;
};

/* Counts by their next digit the values whose keys begin with `prefix`. */
static void count_digits(struct values *values, uint64_t prefix, int shift, struct digit *digits) {
  if (values->file && fseek(values->file, 0, SEEK_SET) != 0)
    die(EXIT_FAILED, "percentile(): a temporary file in /tmp: %m");
  do {
    if (values->file)
      values->held_count = fread(values->held, sizeof *values->held, HELD_MOST, values->file);
    for (size_t i = 0; i < values->held_count; i++) {
      uint64_t key = key_of(values, values->held[i]) >> shift;
      if (key >> DIGIT_BITS == prefix)
        digits[key % DIGITS] = (struct digit){digits[key % DIGITS].count + 1, values->held[i]};
    }
  } while (values->file && values->held_count == HELD_MOST);
  if (values->file && ferror(values->file))
    die(EXIT_FAILED, "percentile(): a temporary file in /tmp: %m");
}

/* The lowest has the rank 1. */
static struct datum of_rank(struct values *values, uint64_t rank) {
  uint64_t prefix = 0;
  for (int shift = 64 - DIGIT_BITS;; shift -= DIGIT_BITS) {
    struct digit digits[DIGITS] = {0};
    size_t at = 0;
    count_digits(values, prefix, shift, digits);
    while (rank > digits[at].count)
      rank -= digits[at++].count;
    if (!shift || digits[at].count == 1)
      return digits[at].example;
    prefix = prefix << DIGIT_BITS | at;
  }
}

static void finish(sqlite3_context *context) {
  struct values *values = sqlite3_aggregate_context(context, 0);
  if (!values || !values->count)
    return;
  if (values->file)
    spill(values);
  struct datum found = of_rank(values, (values->count * values->share + WHOLE - 1) / WHOLE ?: 1);
  if (found.type == DATUM_REAL)
    sqlite3_result_double(context, found.real);
  else if (found.type == DATUM_SIGNED)
    sqlite3_result_int64(context, found.i);
  else
    result_unsigned(context, found.u);
  if (values->file)
    fclose(values->file);
  free(values->held);
}

void add_percentile_functions(sqlite3 *db) {
  sqlite3_create_function(db, "percentile", 2, SQLITE_UTF8, NULL, NULL, step, finish);
  sqlite3_create_function(db, "median", 1, SQLITE_UTF8, NULL, NULL, step, finish);
}
