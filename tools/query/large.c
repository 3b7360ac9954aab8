/* Integers of 2^63 and more in SQL; see large.h. */
#include "tools/query/large.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/util/message.h"

void large_digits(uint64_t value, char digits[LARGE_DIGITS + 1]) {
  snprintf(digits, LARGE_DIGITS + 1, "%0*" PRIu64, LARGE_DIGITS, value);
}

void result_unsigned(sqlite3_context *context, uint64_t value) {
  if (value <= INT64_MAX) {
    sqlite3_result_int64(context, (int64_t)value);
    return;
  }
  char digits[LARGE_DIGITS + 1];
  large_digits(value, digits);
  sqlite3_result_blob(context, digits, LARGE_DIGITS, SQLITE_TRANSIENT);
}

/* Whether a word is such an integer, in decimal or after 0x. */
static bool parse_large(const char *word, size_t length, uint64_t *value) {
  char copy[LARGE_DIGITS + 1] = "", *end;
  if (length < 18 || length > LARGE_DIGITS || !isdigit((uint8_t)*word))
    return false;
  memcpy(copy, word, length);
  errno = 0;
  *value = strtoull(copy, &end, tolower((uint8_t)copy[1]) == 'x' ? 16 : 10);
  return !errno && end == copy + length && *value > INT64_MAX;
}

struct datum datum_of_sql(sqlite3_value *value) {
  int type = sqlite3_value_type(value);
  if (type == SQLITE_INTEGER)
    return signed_datum(sqlite3_value_int64(value));
  if (type == SQLITE_FLOAT)
    return (struct datum){DATUM_REAL, .real = sqlite3_value_double(value)};
  if (type == SQLITE_NULL)
    return NO_DATUM;
  const char *text =
      (type == SQLITE_TEXT ? sqlite3_value_text(value) : sqlite3_value_blob(value)) ?: "";
  uint32_t length = sqlite3_value_bytes(value);
  uint64_t large;
  return type == SQLITE_BLOB && length == LARGE_DIGITS && parse_large(text, length, &large)
             ? unsigned_datum(large)
             : (struct datum){DATUM_TEXT, length, .text = text};
}

/* Literals */

static size_t word_length(const char *at, const char *end) {
  const char *c = at;
  while (c < end && (isalnum((uint8_t)*c) || *c == '_' || *c == '.' || *c == '$' || *c & 0x80))
    c++;
  return c - at;
}

void out_json_for_sql(struct output *out, const char *json, size_t length) {
  for (const char *at = json, *end = json + length; at < end; at += length) {
    uint64_t value;
    length = word_length(at + 1, end) * (*at == '-' || isdigit((uint8_t)*at)) + 1;
    if (*at == '"')
      while (at[length++] != '"')
        length += at[length - 1] == '\\';
    if (parse_large(at, length, &value))
      out_format(out, "\"%" PRIu64 "\"", value);
    else
      out_bytes(out, at, length);
  }
}

static size_t token_length(const char *at, const char *end) {
  static const char *const brackets[][2] = {{"'", "'"}, {"\"", "\""}, {"`", "`"},
                                            {"[", "]"}, {"--", "\n"}, {"/*", "*/"}};
  for (size_t i = 0; i < sizeof brackets / sizeof *brackets; i++) {
    size_t opening = strlen(brackets[i][0]);
    if (strncmp(at, brackets[i][0], opening) != 0)
      continue;
    const char *closing = strstr(at + opening, brackets[i][1]);
    return (closing ? closing + strlen(brackets[i][1]) : end) - at;
  }
  return !strncmp(at, "<<", 2) || !strncmp(at, ">>", 2) ? 2 : word_length(at, end) ?: 1;
}

static bool is_operator(const char *token) {
  return (*token && strchr("-&|~%", *token)) || !strncmp(token, "<<", 2) ||
         !strncmp(token, ">>", 2);
}

/* A mask stays as it is, and so does the lowest integer. */
char *with_large_literals(const char *statement) {
  struct output out;
  out_open_memory(&out);
  const char *previous = "", *end = strchr(statement, 0);
  for (const char *at = statement, *next; at < end; at = next) {
    uint64_t value;
    next = at + token_length(at, end);
    if (parse_large(at, next - at, &value) && !is_operator(previous) &&
        !is_operator(next + strspn(next, " \t\r\n"))) {
      char digits[LARGE_DIGITS + 1];
      large_digits(value, digits);
      out_text(&out, "x'");
      for (int i = 0; i < LARGE_DIGITS; i++)
        out_format(&out, "%02x", digits[i]);
      out_char(&out, '\'');
    } else {
      out_bytes(&out, at, next - at);
    }
    previous = isspace((uint8_t)*at) ? previous : at;
  }
  out_char(&out, 0);
  return out.buffer;
}

/* Functions */

struct sum {
  int64_t high; /* With `low`, the 128 bits of the integers' sum. */
  uint64_t low;
  long double reals __attribute__((packed, aligned(8))); /* SQLite aligns its memory no further. */
  int64_t count, real_count;
};

static inline void add_to_sum(sqlite3_context *context, sqlite3_value *value, int sign) {
  struct sum *sum = must_have(sqlite3_aggregate_context(context, sizeof *sum));
  struct datum term = datum_of_sql(value);
  if (term.type == DATUM_NULL)
    return;
  if (term.type == DATUM_TEXT && sqlite3_value_numeric_type(value) == SQLITE_INTEGER)
    term = datum_of_sql(value);
  int64_t high = term.type == DATUM_SIGNED && term.i < 0 ? -1 : 0;
  sum->count += sign;
  if (term.type != DATUM_SIGNED && term.type != DATUM_UNSIGNED) {
    sum->reals += sign * sqlite3_value_double(value);
    sum->real_count += sign;
  } else if (sign > 0) {
    sum->high += high + __builtin_add_overflow(sum->low, term.u, &sum->low);
  } else {
    sum->high -= high + __builtin_sub_overflow(sum->low, term.u, &sum->low);
  }
}

static void sum_step(sqlite3_context *context, int count, sqlite3_value **values) {
  (void)count;
  add_to_sum(context, *values, 1);
}

static void sum_inverse(sqlite3_context *context, int count, sqlite3_value **values) {
  (void)count;
  add_to_sum(context, *values, -1);
}

static void sum_value(sqlite3_context *context) {
  const struct sum *sum = sqlite3_aggregate_context(context, 0);
  if (!sum || !sum->count)
    return;
  bool is_negative = sum->high == -1 && sum->low > INT64_MAX;
  long double whole = is_negative ? (int64_t)sum->low : sum->high * 0x1p64L + sum->low;
  if (sum->real_count)
    sqlite3_result_double(context, (double)(whole + sum->reals));
  else if (is_negative)
    sqlite3_result_int64(context, (int64_t)sum->low);
  else if (!sum->high)
    result_unsigned(context, sum->low);
  else
    sqlite3_result_error(context, "sum(): the result has over 64 bits; total() gives it rounded",
                         -1);
}

static void reinterpret(sqlite3_context *context, int count, sqlite3_value **values) {
  (void)count;
  struct datum datum = datum_of_sql(*values);
  if (datum.type != DATUM_SIGNED && datum.type != DATUM_UNSIGNED)
    sqlite3_result_null(context);
  else if (sqlite3_user_data(context))
    result_unsigned(context, datum.u);
  else
    sqlite3_result_int64(context, datum.i);
}

void add_large_functions(sqlite3 *db) {
  enum { FLAGS = SQLITE_UTF8 | SQLITE_DETERMINISTIC };
  sqlite3_create_window_function(db, "sum", 1, FLAGS, NULL, sum_step, sum_value, sum_value,
                                 sum_inverse, NULL);
  sqlite3_create_function(db, "as_signed", 1, FLAGS, NULL, reinterpret, NULL, NULL);
  sqlite3_create_function(db, "as_unsigned", 1, FLAGS, db, reinterpret, NULL, NULL);
}
