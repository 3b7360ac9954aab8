/* The rows of a result as a table for people, as CSV, or as JSON lines. */
#include "tools/query/results.h"

#include <stdlib.h>

#include "tools/query/catalog.h"
#include "tools/query/large.h"
#include "tools/util/json.h"
#include "tools/util/message.h"

/* A table's columns get their widths from its first rows. */
enum { ROWS_MEASURED = 1000, BYTES_MEASURED = 1 << 20, WIDTH_MOST = 60 };

struct result_column {
  const char *name;
  size_t width;
  bool has_text;
};

struct results {
  sqlite3_stmt *statement;
  struct output out;
  struct result_column *columns;
  int count;
  struct output held; /* Cells of a table that wait for the widths, each with a NUL after it. */
  size_t rows;
};

static struct datum value_at(const struct results *results, int column) {
  return datum_of_sql(sqlite3_column_value(results->statement, column));
}

static void out_plain(struct output *out, struct datum datum,
                      void (*out_users_text)(struct output *, const char *, size_t)) {
  if (datum.type == DATUM_TEXT)
    out_users_text(out, datum.text, datum.length);
  else if (datum.type == DATUM_REAL)
    out_double(out, datum.real);
  else if (datum.type != DATUM_NULL)
    out_json_datum(out, datum);
}

static void hold(struct results *results, int place, struct datum datum) {
  struct result_column *column = &results->columns[place];
  size_t start = out_length(&results->held);
  out_plain(&results->held, datum, out_safe);
  out_char(&results->held, 0);
  size_t width = text_width(results->held.buffer + start, out_length(&results->held) - start - 1);
  if (results->rows > ROWS_MEASURED)
    return;
  if (width > column->width)
    column->width = width < WIDTH_MOST ? width : WIDTH_MOST;
  column->has_text |= results->rows && datum.type == DATUM_TEXT;
}

static void write_held(struct results *results) {
  struct output *out = &results->out;
  for (const char *cell = results->held.buffer; cell < results->held.at; out_char(out, '\n')) {
    size_t blanks = 0;
    for (int i = 0; i < results->count; i++, cell = strchr(cell, 0) + 1) {
      const struct result_column *column = &results->columns[i];
      size_t width = text_width(cell, strlen(cell)),
             padding = column->width > width ? column->width - width : 0;
      for (blanks += column->has_text ? 0 : padding; blanks && *cell; blanks--)
        out_char(out, ' ');
      out_text(out, cell);
      blanks += 2 + (column->has_text ? padding : 0);
    }
  }
  out_clear(&results->held);
}

static void write_row(struct results *results, enum result_format format, bool is_heading) {
  struct output *out = &results->out;
  struct json json = {.out = out};
  if (format == RESULT_JSONL)
    json_object(&json, NULL);
  for (int i = 0; i < results->count; i++) {
    struct datum datum = is_heading ? text_datum(results->columns[i].name) : value_at(results, i);
    if (format == RESULT_JSONL) {
      out_json_datum(json_item(&json, results->columns[i].name), datum);
    } else if (format == RESULT_CSV) {
      out_plain(out, datum, out_csv);
      out_char(out, i + 1 < results->count ? ',' : '\n');
    } else {
      hold(results, i, datum);
    }
  }
  if (format == RESULT_JSONL)
    json_end_line(&json);
  if (results->rows++ >= ROWS_MEASURED || out_length(&results->held) > BYTES_MEASURED)
    write_held(results);
}

bool write_results(sqlite3_stmt *statement, enum result_format format) {
  struct results results = {.statement = statement, .count = sqlite3_column_count(statement)};
  int status = sqlite3_step(statement);
  if (status != SQLITE_ROW && status != SQLITE_DONE)
    return false;
  struct dict names = {0};
  results.columns = must_have(calloc(results.count + 1, sizeof *results.columns));
  for (int i = 0; i < results.count; i++)
    results.columns[i].name = unique_name(&names, sqlite3_column_name(statement, i) ?: "");
  out_open(&results.out, NULL);
  out_open_memory(&results.held);
  if (format != RESULT_JSONL)
    write_row(&results, format, true);
  for (; status == SQLITE_ROW; status = sqlite3_step(statement))
    write_row(&results, format, false);
  write_held(&results);
  out_close(&results.held);
  out_close(&results.out);
  free(results.columns);
  dict_free(&names);
  return status == SQLITE_DONE;
}
