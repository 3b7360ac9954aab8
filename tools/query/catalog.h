/* The tables of a trace and their columns. They are called relations and attributes here, since
 * `struct table` and `struct column` are the report's. */
#pragma once

#include "tools/query/datum.h"
#include "tools/util/dict.h"

/* Where a column's values come from. */
enum supply {
  FROM_ROW, /* A row that the analysis has made. */
  FROM_FIELD,
  FROM_LABELS, /* Those of a field. */
  FROM_TIME,
  FROM_NAME,
  FROM_PID,
  FROM_TID,
  FROM_PAYLOAD,
  FROM_LEVEL,
  FROM_MESSAGE,
  FROM_PATH,
  FROM_STACK,
  FROM_HOST,
  FROM_RECORDING,
};

struct attribute {
  const char *name;
  enum datum_type type;
  enum supply supply;
  enum ctfread_scope scope; /* These two say which field. */
  const char *field;
  bool mixes_signs; /* It is DATUM_MIXED, but always an integer. */
};

/* The analysis makes the rows of those before ALL_EVENTS. */
enum relation_kind {
  SPANS,
  CALLS,
  ALLOCATIONS,
  SAMPLES,
  STACKS,
  THREADS,
  PROCESSES,
  ALL_EVENTS,
  ONE_EVENT,
};

struct relation {
  const char *name;
  enum relation_kind kind;
  size_t index;
  struct attribute *attributes;
  size_t width, capacity;
};

/* Relation N is of kind N, up to ALL_EVENTS. */
struct catalog {
  struct dict relations, texts;
};

#define LIST_OF_COLUMNS "columns" /* A name that no relation gets. */

void catalog_build(struct catalog *catalog, const struct ctfread *reader);
void catalog_free(struct catalog *catalog);
/* NULL if the trace declared no such event when the catalog was built. */
const struct relation *relation_of_event(const struct catalog *catalog, const char *name);
/* Its place, or -1. */
int attribute_named(const struct relation *relation, const char *name);

/* `name`, or else `name_2` and so on: one that differs by more than case from all in `taken`. It
 * joins them, and lasts as long as `taken`. */
const char *unique_name(struct dict *taken, const char *name);

/* In double quotes, for SQL. */
void out_identifier(struct output *out, const char *name);
