/* Building, sorting and cutting tables. */
#include "tools/analysis/table.h"

#include <stdlib.h>

#include "common/base/values.h"
#include "tools/util/message.h"
#include "tools/util/order.h"

const char *const cell_type_names[] = {"count", "bytes", "time",  "real",
                                       "id",    "text",  "stack", "table"};

struct table *table_new(const struct column *columns) {
  struct table *table = must_have(calloc(1, sizeof *table));
  table->columns = columns;
  while (columns[table->width].key)
    table->width++;
  return table;
}

static void free_row(const struct table *table, struct cell *row) {
  for (size_t i = 0; i < table->width; i++)
    if (table->columns[i].type == CELL_TABLE)
      table_free(row[i].table);
  free(row);
}

void table_cut(struct table *table, size_t count) {
  while (table->count > count)
    free_row(table, table->rows[--table->count]);
}

void table_free(struct table *table) {
  if (!table)
    return;
  table_cut(table, 0);
  free(table->rows);
  free(table);
}

void table_add(struct table *table, const struct cell *cells) {
  size_t size = table->width * sizeof *cells;
  table->rows = grow_to_hold(table->rows, &table->capacity, table->count, sizeof(void *));
  table->rows[table->count++] = memcpy(must_have(calloc(1, size + sizeof *cells)), cells, size);
  table->total++;
}

void table_tag(struct table *table, const void *tag) {
  table->rows[table->count - 1][table->width].tag = tag;
}

int column_named(const struct column *columns, const char *name) {
  struct span typed = span_trim(span_of(name));
  for (int i = 0; columns[i].key; i++)
    if (columns[i].type <= CELL_TEXT && span_is(typed, columns[i].key))
      return i;
  for (int i = 0; columns[i].key; i++)
    if (columns[i].type <= CELL_TEXT && span_is(typed, columns[i].title))
      return i;
  return -1;
}

struct ranked {
  const struct cell *cell;
  size_t position;
};

static int compare_cells(const struct cell *a, const struct cell *b, enum cell_type type) {
  if (!a->present || !b->present)
    return b->present - a->present;
  if (type == CELL_TEXT)
    return strcmp(a->text, b->text);
  if (type == CELL_REAL)
    return ORDER(b->real, a->real);
  int order = ORDER(b->number, a->number);
  return type == CELL_ID ? -order : order;
}

static int compare_ranked(const void *left, const void *right, void *type) {
  const struct ranked *a = left, *b = right;
  return compare_cells(a->cell, b->cell, *(enum cell_type *)type)
             ?: ORDER(a->position, b->position);
}

/* The rows' cells of one column in order, to be freed. */
static struct ranked *rank(const struct table *table, int column) {
  struct ranked *ranks = must_have(calloc(table->count + 1, sizeof *ranks));
  for (size_t i = 0; i < table->count; i++)
    ranks[i] = (struct ranked){&table->rows[i][column], i};
  enum cell_type type = table->columns[column].type;
  qsort_r(ranks, table->count, sizeof *ranks, compare_ranked, &type);
  return ranks;
}

void table_sort(struct table *table, int column) {
  struct ranked *ranks = rank(table, column);
  for (size_t i = 0; i < table->count; i++)
    table->rows[i] = (struct cell *)ranks[i].cell - column;
  free(ranks);
}

void table_keep_leaders(struct table *table, size_t count) {
  bool *leads = must_have(calloc(table->count + 1, sizeof *leads));
  for (size_t column = 0; column < table->width; column++) {
    if (table->columns[column].type > CELL_REAL)
      continue;
    struct ranked *ranks = rank(table, column);
    for (size_t i = 0; i < count && i < table->count; i++)
      leads[ranks[i].position] = true;
    free(ranks);
  }
  size_t kept = 0;
  for (size_t i = 0; i < table->count; i++) {
    if (leads[i])
      table->rows[kept++] = table->rows[i];
    else
      free_row(table, table->rows[i]);
  }
  table->count = kept;
  free(leads);
}
