/* Sets up a database that can only read, and explains why a statement fails. */
#include "tools/query/query.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/base/values.h"
#include "tools/query/large.h"
#include "tools/query/percentile.h"
#include "tools/query/spool.h"
#include "tools/query/virtual.h"
#include "tools/util/message.h"

static const char list_of_tables[] =
    "SELECT table_name, group_concat(column_name, ', ') AS columns FROM " LIST_OF_COLUMNS
    " GROUP BY table_name ORDER BY min(rowid)";

static void list_columns(sqlite3 *db, const struct catalog *catalog) {
  sqlite3_stmt *insert = NULL;
  bool is_good =
      !sqlite3_exec(db,
                    "BEGIN; CREATE TABLE " LIST_OF_COLUMNS
                    "(table_name TEXT, column_name TEXT, type TEXT)",
                    NULL, NULL, NULL) &&
      !sqlite3_prepare_v2(db, "INSERT INTO " LIST_OF_COLUMNS " VALUES(?, ?, ?)", -1, &insert, NULL);
  DICT_EACH(const struct relation, relation, catalog->relations)
    for (size_t i = 0; is_good && i < relation->width; i++) {
      sqlite3_bind_text(insert, 1, relation->name, -1, SQLITE_STATIC);
      sqlite3_bind_text(insert, 2, relation->attributes[i].name, -1, SQLITE_STATIC);
      sqlite3_bind_text(insert, 3, sql_type(relation->attributes[i].type), -1, SQLITE_STATIC);
      is_good = sqlite3_step(insert) == SQLITE_DONE && !sqlite3_reset(insert);
    }
  if (!is_good || sqlite3_finalize(insert) || sqlite3_exec(db, "COMMIT", NULL, NULL, NULL))
    die(EXIT_FAILED, "query: %s", sqlite3_errmsg(db));
}

/* sqlite3_stmt_readonly() lets these through, and a pragma may act while it is prepared. */
static int authorize(void *argument, int action, const char *first, const char *second,
                     const char *database, const char *view) {
  (void)argument, (void)second, (void)database, (void)view;
  bool is_refused = action == SQLITE_ATTACH || action == SQLITE_DETACH ||
                    action == SQLITE_TRANSACTION || action == SQLITE_SAVEPOINT ||
                    (action == SQLITE_PRAGMA && sqlite3_strlike("table_%info", first, 0));
  return is_refused ? SQLITE_DENY : SQLITE_OK;
}

static sqlite3 *open_database(struct virtual_tables *tables) {
  sqlite3 *db;
  if (sqlite3_open_v2(":memory:", &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL))
    die(EXIT_FAILED, "query: %s", sqlite3_errmsg(db));
  list_columns(db, &tables->dataset->catalog);
  virtual_tables_add(tables, db);
  add_large_functions(db);
  add_percentile_functions(db);
  /* Or else a wrong name in double quotes would be a string. */
  sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
  sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_set_authorizer(db, authorize, NULL);
  return db;
}

static const char *after(const char *text, const char *start) {
  return skip_prefix(&text, start) ? text : NULL;
}

static void explain_error(const struct dataset *dataset, const char *statement, const char *error) {
  /* Newer versions of SQLite add quotes and advice. */
  const char *quoted = after(error, "no such column: \"");
  char plain[256];
  if (quoted) {
    snprintf(plain, sizeof plain, "no such column: %.*s", (int)strcspn(quoted, "\""), quoted);
    error = plain;
  }
  const char *table = after(error, "no such table: "), *column = after(error, "no such column: ");
  struct suggestion nearest = {.typed = table ?: column};
  DICT_EACH(const struct relation, relation, dataset->catalog.relations) {
    if (table)
      suggest(&nearest, relation->name);
    for (size_t i = 0; column && i < relation->width && strcasestr(statement, relation->name); i++)
      if (strcmp(column, relation->attributes[i].name) != 0)
        suggest(&nearest, relation->attributes[i].name);
  }
  if (nearest.name)
    complain("query: %s; did you mean \"%s\"?", error, nearest.name);
  else if (nearest.typed)
    complain("query: %s; `ctftrace query %s` lists the tables and their columns", error,
             dataset->path);
  else if (after(error, "unrecognized token: \":") || after(error, "near \":"))
    complain("query: %s; put an event's name in double quotes: FROM \"app:tick\"", error);
  else
    complain("query: %s, in: %s", error, statement);
}

/* Complains, and returns NULL, unless the text is one statement that only reads. */
static sqlite3_stmt *prepare(sqlite3 *db, const struct dataset *dataset, const char *typed,
                             const char *text) {
  sqlite3_stmt *statement, *second = NULL;
  const char *rest;
  int status = sqlite3_prepare_v2(db, text, -1, &statement, &rest);
  if (status == SQLITE_AUTH || (statement && !sqlite3_stmt_readonly(statement)))
    complain("query: %s: a statement may only read; use SELECT", typed);
  else if (status != SQLITE_OK)
    explain_error(dataset, typed, sqlite3_errmsg(db));
  else if (!statement)
    complain("query: the statement is empty; try 'SELECT count(*) FROM events'");
  else if (sqlite3_prepare_v2(db, rest, -1, &second, NULL) || second)
    complain("query: %s: give only one statement", rest + strspn(rest, " \n"));
  else if (sqlite3_bind_parameter_count(statement))
    complain("query: %s: a parameter has no value here; put a name with a colon in quotes",
             sqlite3_bind_parameter_name(statement, 1) ?: "?");
  else
    return statement;
  sqlite3_finalize(statement);
  sqlite3_finalize(second);
  return NULL;
}

/* The name in a step's "printf(-1)". */
static struct span function_of(sqlite3_stmt *step) {
  const char *operand = (const char *)sqlite3_column_text(step, 5) ?: "";
  return (struct span){operand, strchr(operand, '(') ? strcspn(operand, "(") : 0};
}

/* Whether the statement has an operation that is not exact for the integers of large.h. */
static bool calculates(sqlite3 *db, const char *text) {
  char *explain = must_have(sqlite3_mprintf("EXPLAIN %s", text));
  sqlite3_stmt *steps;
  bool found = false;
  sqlite3_prepare_v2(db, explain, -1, &steps, NULL);
  while (steps && !found && sqlite3_step(steps) == SQLITE_ROW)
    found = span_is(span_of((const char *)sqlite3_column_text(steps, 1)),
                    "Add|Subtract|Multiply|Divide|Remainder|BitAnd|BitOr|BitNot|ShiftLeft|"
                    "ShiftRight|Cast|Real") ||
            span_is(function_of(steps), "printf|format|abs|round|hex");
  sqlite3_finalize(steps);
  sqlite3_free(explain);
  return found;
}

int query_run(struct dataset *dataset, const char *typed, enum result_format format) {
  struct virtual_tables tables = {.dataset = dataset};
  sqlite3 *db = open_database(&tables);
  typed = typed ?: list_of_tables;
  char *text = with_large_literals(typed);
  sqlite3_stmt *statement = prepare(db, dataset, typed, text);
  int status = !statement ? EXIT_USAGE : write_results(statement, format) ? EXIT_GOOD : EXIT_FAILED;
  if (status == EXIT_FAILED)
    complain("query: %s", sqlite3_errmsg(db));
  sqlite3_finalize(statement);
  if (tables.has_large && !strcasestr(text, "as_signed") && calculates(db, text))
    warning("a column has values of 2^63 or more, on which SQL's operators, CAST and printf are "
            "not exact; "
            "as_signed(COLUMN) gives their 64 bits");
  sqlite3_close(db);
  virtual_tables_free(&tables);
  free(text);
  return status;
}
