/* Reads the rows of one table, or of all, in one pass over the trace. */
#pragma once

#include "tools/pass/pass.h"
#include "tools/query/catalog.h"

/* The traces that the user has named. */
struct dataset {
  const char *path;
  struct pass_flags typed;
  struct source source; /* It reads no events. */
  struct catalog catalog;
  struct dict notes; /* Texts on what the answers may lack. */
  bool has_notes;    /* A whole analysis has given them. */
  bool is_inexact, is_damaged, was_read;
};

/* Exits with a message where no trace can be read. */
void dataset_open(struct dataset *dataset, const char *path, const struct pass_flags *typed);
/* Warns of what the trace lacks. Returns an enum exit_status. */
int dataset_close(struct dataset *dataset);

/* A scan may give rows that the conditions exclude, but leaves out no others. */
struct request {
  const struct relation *relation; /* NULL for all but ALL_EVENTS. */
  uint64_t columns;         /* A bit for each that is needed; the last is for all the rest. */
  int64_t begin_ns, end_ns; /* A condition on the column of column_of_times(). */
  const char *name;         /* NULL, or one on that of column_of_names(). */
};

static inline struct request request_for(const struct relation *relation) {
  return (struct request){relation, UINT64_MAX, INT64_MIN, INT64_MAX, NULL};
}

static inline bool needs_column(uint64_t columns, size_t column) {
  return columns >> (column < 63 ? column : 63) & 1;
}

/* -1 where there is none. */
int column_of_times(const struct relation *relation);
int column_of_names(const struct relation *relation);

struct scan;
struct scan *scan_open(struct dataset *dataset, const struct request *request);
/* Moves to the next row, and returns its table; NULL at the end. */
const struct relation *scan_next(struct scan *scan);
/* A text lasts until the next call of either. */
struct datum scan_value(struct scan *scan, size_t column);
/* Tells the row from the others of its table, whatever the conditions are. */
int64_t scan_row_id(const struct scan *scan);
/* `scan` may be NULL. */
void scan_close(struct scan *scan);
