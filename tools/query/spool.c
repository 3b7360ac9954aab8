/* Each spool is a database of its own, which SQLite deletes when it is closed. */
#include "tools/query/spool.h"

#include "tools/query/large.h"
#include "tools/util/message.h"

const char *sql_type(enum datum_type type) {
  return type == DATUM_SIGNED || type == DATUM_UNSIGNED ? "INTEGER"
         : type == DATUM_REAL                           ? "REAL"
         : type == DATUM_MIXED                          ? ""
                                                        : "TEXT";
}

static int check(sqlite3 *db, int status) {
  if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE)
    die(EXIT_FAILED, "query: the temporary file of a join: %s; TMPDIR names its folder",
        sqlite3_errmsg(db));
  return status;
}

/* Empties `text`. */
static sqlite3_stmt *prepare(sqlite3 *db, struct output *text) {
  sqlite3_stmt *statement;
  check(db, sqlite3_prepare_v2(db, text->buffer, (int)out_length(text), &statement, NULL));
  out_clear(text);
  return statement;
}

static void execute(sqlite3 *db, struct output *text) {
  sqlite3_stmt *statement = prepare(db, text);
  check(db, sqlite3_step(statement));
  sqlite3_finalize(statement);
}

static int bind_datum(sqlite3_stmt *insert, int place, struct datum datum, struct output *scratch) {
  char digits[LARGE_DIGITS + 1];
  if (datum.type == DATUM_UNSIGNED && datum.u > INT64_MAX) {
    large_digits(datum.u, digits);
    return sqlite3_bind_blob(insert, place, digits, LARGE_DIGITS, SQLITE_TRANSIENT);
  }
  if (datum.type == DATUM_JSON) {
    out_json_for_sql(scratch, datum.text, datum.length);
    datum = written_datum(DATUM_TEXT, scratch);
    out_clear(scratch);
  }
  return datum.type == DATUM_NULL   ? sqlite3_bind_null(insert, place)
         : datum.type == DATUM_REAL ? sqlite3_bind_double(insert, place, datum.real)
         : datum.type == DATUM_TEXT
             ? sqlite3_bind_text(insert, place, datum.text, (int)datum.length, SQLITE_TRANSIENT)
             : sqlite3_bind_int64(insert, place, datum.i);
}

static int bounds_on(const struct plan *plan, int column) {
  int count = 0;
  for (int i = 0; i < plan->condition_count; i++)
    count += plan->conditions[i].column == column;
  return count;
}

/* Equalities come first, and then the ranges that have both bounds. */
static void add_index(const struct plan *plan, struct output *text) {
  out_text(text, "CREATE INDEX i ON t(");
  for (int round = 0; round < 3; round++)
    for (int i = 0; i < plan->condition_count; i++) {
      const struct condition *each = &plan->conditions[i];
      if (round == (*each->sign == '=' ? 0 : bounds_on(plan, each->column) > 1 ? 1 : 2))
        out_format(text, "c%d,", each->column);
    }
  text->at[-1] = ')';
  execute(plan->spool, text);
}

bool spool_fill(struct plan *plan, struct dataset *dataset) {
  const struct relation *relation = plan->request.relation;
  bool has_large = false;
  struct output text;
  out_open_memory(&text);
  int status = sqlite3_open_v2("", &plan->spool, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
  sqlite3 *db = plan->spool;
  check(db, status);
  check(db, sqlite3_exec(db, "PRAGMA journal_mode = OFF; BEGIN", NULL, NULL, NULL));
  out_text(&text, "CREATE TABLE t(");
  for (size_t i = 0; i < relation->width; i++)
    out_format(&text, "c%zu %s,", i, sql_type(relation->attributes[i].type));
  out_text(&text, "id)");
  execute(db, &text);
  out_text(&text, "INSERT INTO t VALUES(");
  for (size_t i = 0; i < relation->width; i++)
    out_text(&text, "?,");
  out_text(&text, "?)");
  sqlite3_stmt *insert = prepare(db, &text);
  struct scan *scan = scan_open(dataset, &plan->request);
  while (scan_next(scan)) {
    for (size_t i = 0; i < relation->width; i++) {
      if (!needs_column(plan->request.columns, i))
        continue;
      struct datum datum = scan_value(scan, i);
      has_large |= datum.type == DATUM_UNSIGNED && datum.u > INT64_MAX;
      check(db, bind_datum(insert, (int)i + 1, datum, &text));
    }
    sqlite3_bind_int64(insert, (int)relation->width + 1, scan_row_id(scan));
    check(db, sqlite3_step(insert));
    sqlite3_reset(insert);
  }
  scan_close(scan);
  sqlite3_finalize(insert);
  if (plan->condition_count)
    add_index(plan, &text);
  out_close(&text);
  return has_large;
}

/* SQLite may compare a text with a number as numbers, and an index of texts cannot find those. */
static bool is_searchable(const struct plan *plan, int condition, sqlite3_value *value) {
  enum datum_type type =
      plan->request.relation->attributes[plan->conditions[condition].column].type;
  int given = sqlite3_value_type(value);
  return (type != DATUM_TEXT && type != DATUM_JSON) ||
         (given != SQLITE_INTEGER && given != SQLITE_FLOAT);
}

void spool_search(const struct plan *plan, sqlite3_value **values, sqlite3_stmt **search) {
  char text[32 * (CONDITIONS_MAX + 1)], *end = stpcpy(text, "SELECT * FROM t WHERE 1");
  for (int i = 0; i < plan->condition_count; i++)
    if (is_searchable(plan, i, values[i]))
      end = strchr(sqlite3_snprintf(32, end, " AND c%d%s?%d", plan->conditions[i].column,
                                    plan->conditions[i].sign, i + 1),
                   0);
  if (*search && !strcmp(sqlite3_sql(*search), text)) {
    sqlite3_reset(*search);
  } else {
    sqlite3_finalize(*search);
    check(plan->spool, sqlite3_prepare_v2(plan->spool, text, -1, search, NULL));
  }
  for (int i = 0; i < sqlite3_bind_parameter_count(*search); i++)
    check(plan->spool, sqlite3_bind_value(*search, i + 1, values[i]));
}

bool spool_next(sqlite3_stmt *search) {
  return check(sqlite3_db_handle(search), sqlite3_step(search)) == SQLITE_ROW;
}
