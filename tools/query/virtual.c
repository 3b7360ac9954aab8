/* The first loop over a table streams from the trace. Where a join or a subquery repeats the loop,
 * the second reading fills a spool, which serves all later ones. */
#include "tools/query/virtual.h"

#include <stdlib.h>

#include "tools/query/large.h"
#include "tools/query/spool.h"
#include "tools/util/message.h"

struct virtual_table {
  sqlite3_vtab base;
  struct virtual_tables *all;
  const struct relation *relation;
};

struct table_cursor {
  sqlite3_vtab_cursor base;
  struct virtual_table *table;
  const struct plan *plan;
  struct scan *scan;
  sqlite3_stmt *search; /* Where there is no scan. */
  bool has_ended;
  struct output scratch;
};

static int connect_table(sqlite3 *db, void *argument, int count, const char *const *words,
                         sqlite3_vtab **result, char **error) {
  (void)count, (void)words;
  struct virtual_table *table = argument;
  struct output text;
  out_open_memory(&text);
  out_text(&text, "CREATE TABLE x(");
  for (size_t i = 0; i < table->relation->width; i++) {
    const struct attribute *each = &table->relation->attributes[i];
    out_identifier(&text, each->name);
    out_format(&text, " %s%s,", sql_type(each->type), each->supply >= FROM_HOST ? " HIDDEN" : "");
  }
  text.at[-1] = ')';
  out_char(&text, 0);
  int status = sqlite3_declare_vtab(db, text.buffer);
  if (status != SQLITE_OK)
    *error = sqlite3_mprintf("%s: %s", table->relation->name, sqlite3_errmsg(db));
  out_close(&text);
  *result = &table->base;
  return status;
}

static int disconnect_table(sqlite3_vtab *table) {
  (void)table;
  return SQLITE_OK;
}

/* Plans */

/* An older SQLite tells a plan of no constant and no IN. Their values then come with each search.
 */
#if SQLITE_VERSION_NUMBER < 3038000
#define sqlite3_vtab_in(info, index, takes_all) 0
#define sqlite3_vtab_rhs_value(info, index, value) (*(value) = NULL, SQLITE_NOTFOUND)
#endif

static const char *sign_of(int op) {
  return op == SQLITE_INDEX_CONSTRAINT_EQ   ? "="
         : op == SQLITE_INDEX_CONSTRAINT_LT ? "<"
         : op == SQLITE_INDEX_CONSTRAINT_LE ? "<="
         : op == SQLITE_INDEX_CONSTRAINT_GT ? ">"
         : op == SQLITE_INDEX_CONSTRAINT_GE ? ">="
                                            : NULL;
}

/* SQLite tests each row again, so the bounds may be wide. A name lasts as long as the value. */
static void narrow(struct request *request, struct condition condition, sqlite3_value *value) {
  int type = sqlite3_value_type(value);
  if (condition.column == column_of_names(request->relation) && *condition.sign == '=' &&
      type == SQLITE_TEXT)
    request->name = (const char *)sqlite3_value_text(value);
  if (condition.column != column_of_times(request->relation) ||
      (type != SQLITE_INTEGER && type != SQLITE_FLOAT))
    return;
  int64_t time_ns = sqlite3_value_int64(value);
  if (*condition.sign != '<' && time_ns > request->begin_ns)
    request->begin_ns = time_ns;
  if (*condition.sign != '>' && time_ns < request->end_ns)
    request->end_ns = time_ns;
}

/* Nothing is known of the sizes. These costs make a join search by what narrows it most, and spool
 * the tables that are small as a rule. */
static void estimate(const struct plan *plan, sqlite3_index_info *info) {
  double rows = 1e8;
  for (int i = 0; i < plan->condition_count; i++) {
    const struct condition *each = &plan->conditions[i];
    bool is_closed = false;
    for (int j = 0; j < i; j++)
      is_closed |= plan->conditions[j].column == each->column;
    rows /= is_closed ? 1e4 : *each->sign == '=' ? 1e3 : 2;
  }
  enum relation_kind kind = plan->request.relation->kind;
  bool is_small = kind == STACKS || kind == THREADS || kind == PROCESSES;
  info->estimatedRows = (int64_t)rows + 1;
  info->estimatedCost = (rows + 1) * (is_small && plan->condition_count ? 0.1 : 1);
}

static int make_plan(sqlite3_vtab *base, sqlite3_index_info *info) {
  struct virtual_table *table = (struct virtual_table *)base;
  struct virtual_tables *all = table->all;
  info->idxNum = (int)all->plans.count;
  struct plan *plan = dict_get(&all->plans, &info->idxNum, sizeof info->idxNum, sizeof *plan, NULL);
  plan->request = request_for(table->relation);
  plan->request.columns = info->colUsed;
  for (int i = 0; i < info->nConstraint; i++) {
    struct condition condition = {info->aConstraint[i].iColumn, sign_of(info->aConstraint[i].op)};
    sqlite3_value *constant;
    if (!info->aConstraint[i].usable || !condition.sign || condition.column < 0 ||
        table->relation->attributes[condition.column].type == DATUM_MIXED ||
        sqlite3_vtab_in(info, i, -1) || sqlite3_stricmp(sqlite3_vtab_collation(info, i), "BINARY"))
      continue;
    if (sqlite3_vtab_rhs_value(info, i, &constant) == SQLITE_OK) {
      narrow(&plan->request, condition, constant);
    } else if (plan->condition_count < CONDITIONS_MAX) {
      plan->conditions[plan->condition_count++] = condition;
      info->aConstraintUsage[i].argvIndex = plan->condition_count;
    }
  }
  if (plan->request.name)
    plan->request.name = dict_string(&all->names, plan->request.name);
  estimate(plan, info);
  return SQLITE_OK;
}

/* Cursors */

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **result) {
  struct table_cursor *cursor = must_have(calloc(1, sizeof *cursor));
  cursor->table = (struct virtual_table *)table;
  out_open_memory(&cursor->scratch);
  *result = &cursor->base;
  return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
  struct table_cursor *cursor = (struct table_cursor *)base;
  scan_close(cursor->scan);
  sqlite3_finalize(cursor->search);
  out_close(&cursor->scratch);
  free(cursor);
  return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *base) {
  struct table_cursor *cursor = (struct table_cursor *)base;
  cursor->has_ended = cursor->scan ? !scan_next(cursor->scan) : !spool_next(cursor->search);
  return SQLITE_OK;
}

static int start_loop(sqlite3_vtab_cursor *base, int number, const char *text, int count,
                      sqlite3_value **values) {
  (void)text;
  struct table_cursor *cursor = (struct table_cursor *)base;
  struct virtual_tables *all = cursor->table->all;
  struct plan *plan = all->plans.records[number];
  scan_close(cursor->scan);
  cursor->scan = NULL;
  if (cursor->plan != plan) {
    sqlite3_finalize(cursor->search);
    cursor->search = NULL;
    cursor->plan = plan;
  }
  if (plan->has_run) {
    if (!plan->spool)
      all->has_large |= spool_fill(plan, all->dataset);
    spool_search(plan, values, &cursor->search);
  } else {
    struct request request = plan->request;
    for (int i = 0; i < count; i++)
      narrow(&request, plan->conditions[i], values[i]);
    cursor->scan = scan_open(all->dataset, &request);
    plan->has_run = true;
  }
  return next_row(base);
}

static int has_ended(sqlite3_vtab_cursor *base) {
  return ((struct table_cursor *)base)->has_ended;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
  struct table_cursor *cursor = (struct table_cursor *)base;
  if (!cursor->scan) {
    sqlite3_result_value(context, sqlite3_column_value(cursor->search, column));
    return SQLITE_OK;
  }
  struct datum datum = scan_value(cursor->scan, column);
  if (datum.type == DATUM_JSON) {
    out_clear(&cursor->scratch);
    out_json_for_sql(&cursor->scratch, datum.text, datum.length);
    datum = written_datum(DATUM_TEXT, &cursor->scratch);
  }
  if (datum.type == DATUM_UNSIGNED) {
    cursor->table->all->has_large |= datum.u > INT64_MAX;
    result_unsigned(context, datum.u);
  } else if (datum.type == DATUM_SIGNED) {
    sqlite3_result_int64(context, datum.i);
  } else if (datum.type == DATUM_REAL) {
    sqlite3_result_double(context, datum.real);
  } else if (datum.type == DATUM_TEXT) {
    sqlite3_result_text(context, datum.text, (int)datum.length, SQLITE_TRANSIENT);
  }
  return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id) {
  struct table_cursor *cursor = (struct table_cursor *)base;
  *id = cursor->scan ? scan_row_id(cursor->scan)
                     : sqlite3_column_int64(cursor->search, (int)cursor->table->relation->width);
  return SQLITE_OK;
}

void virtual_tables_add(struct virtual_tables *tables, sqlite3 *db) {
  static const sqlite3_module module = {
      .xConnect = connect_table,
      .xBestIndex = make_plan,
      .xDisconnect = disconnect_table,
      .xOpen = open_cursor,
      .xClose = close_cursor,
      .xFilter = start_loop,
      .xNext = next_row,
      .xEof = has_ended,
      .xColumn = give_column,
      .xRowid = give_row_id,
  };
  DICT_EACH(const struct relation, relation, tables->dataset->catalog.relations) {
    struct virtual_table *table = must_have(malloc(sizeof *table));
    *table = (struct virtual_table){.all = tables, .relation = relation};
    if (sqlite3_create_module_v2(db, relation->name, &module, table, free) != SQLITE_OK)
      die(EXIT_FAILED, "query: %s: %s", relation->name, sqlite3_errmsg(db));
  }
}

void virtual_tables_free(struct virtual_tables *tables) {
  DICT_EACH(struct plan, plan, tables->plans)
    sqlite3_close(plan->spool);
  dict_free(&tables->plans);
  dict_free(&tables->names);
}
