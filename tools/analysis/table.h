/* A ranked table. Each section is built once as a table, then written as text, JSON or a page. */
#pragma once

#include "tools/symbols/symbols.h"

/* The measures come first: rows can be ranked by them. */
enum cell_type {
  CELL_COUNT,
  CELL_BYTES,
  CELL_TIME,
  CELL_REAL,
  CELL_ID,
  CELL_TEXT,
  CELL_STACK,
  CELL_TABLE,
};

extern const char *const cell_type_names[CELL_TABLE + 1];

enum shown {
  IN_JSON_ONLY,
  IN_PAGE,
  IN_TEXT_IF_SEVERAL,
  IN_TEXT_IF_KNOWN,
  IN_TEXT_IF_WIDE,
  IN_TEXT
};

struct column {
  const char *key; /* In JSON; NULL ends a list of columns. */
  const char *title;
  enum cell_type type;
  enum shown shown; /* IN_TEXT_IF_SEVERAL: only where there are several processes. IN_TEXT_IF_KNOWN:
                       only where a row has a value. IN_TEXT_IF_WIDE: not in a narrow terminal. */
};

struct cell {
  bool present;
  bool is_json; /* The text is a JSON value, for a column that is IN_JSON_ONLY. */
  union {
    uint64_t number;
    const char *text;
    const struct stack *stack;
    const void *tag;
    struct table *table; /* The cell owns it. */
  };
  long double real;
};

struct table {
  const struct column *columns;
  size_t width;
  struct cell **rows;
  size_t count, capacity;
  size_t total; /* The rows that it had before any were cut. */
};

static inline struct cell number_cell(uint64_t number) {
  return (struct cell){true, .number = number};
}

static inline struct cell number_unless(bool is_unknown, uint64_t number) {
  return (struct cell){!is_unknown, .number = is_unknown ? 0 : number};
}

static inline struct cell id_cell(int64_t id) {
  return (struct cell){id >= 0, .number = id};
}

static inline struct cell real_cell(long double real) {
  return (struct cell){true, .real = real};
}

static inline struct cell text_cell(const char *text) {
  return (struct cell){text != NULL, .text = text};
}

static inline struct cell stack_cell(const struct stack *stack) {
  return (struct cell){stack != NULL, .stack = stack};
}

static inline struct cell table_cell(struct table *table) {
  return (struct cell){table != NULL, .table = table};
}

struct table *table_new(const struct column *columns);
void table_free(struct table *table);

/* Copies one cell for each column. */
void table_add(struct table *table, const struct cell *cells);
#define ADD_ROW(table, ...) table_add(table, (const struct cell[]){__VA_ARGS__})

/* Notes which record of the analysis the last row was made of, and gives that back; or NULL. */
void table_tag(struct table *table, const void *tag);
static inline const void *row_tag(const struct table *table, size_t row) {
  return table->rows[row][table->width].tag;
}

/* The column with this key or title, in any case; or -1. */
int column_named(const struct column *columns, const char *name);

/* Largest first, or texts from A to Z. Equal rows keep their order. */
void table_sort(struct table *table, int column);

/* Keeps the first rows. */
void table_cut(struct table *table, size_t count);

/* Keeps each row that is among the `count` largest in any measure, so that the top of the table is
 * right however it is sorted later. */
void table_keep_leaders(struct table *table, size_t count);
