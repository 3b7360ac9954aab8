/* What `report` keeps of a single run: its fields, and the parts of its time. parts.c fills those
 * in, and slowest.h has what comes of them. */
#pragma once

#include "tools/analysis/sums.h"
#include "tools/analysis/table.h"
#include "tools/util/kept_fields.h"

struct details_options {
  size_t slowest; /* How many runs of each scope to keep; may be 0. */
  const char *by; /* The field that groups scopes, or NULL. */
  value_writer *as_text, *as_json;
};

/* Call it before the first item. */
void details_start(struct analysis *analysis, const struct details_options *options);
void details_free(struct details *details);

struct details {
  struct details_options options;
  struct field_writer writer;
  struct kept_fields second; /* For fields_of_run(), where they need not last. */
  struct run_detail *spare;
  struct dict groups, sightings, faults;
};

enum part_kind { PART_OF_SCOPE, PART_OF_LOCK, PART_OF_IDLE, PART_OF_CALL, PART_OF_CPU };

/* The time of a run in one scope, in one call on one object, or in the samples of one function. */
struct part {
  enum part_kind kind;
  bool keeps_locks;          /* Its thread lets go of none in such a call. */
  const char *name, *object; /* Both are NULL for the rest, once there are too many parts. */
  uint64_t count, time_ns, max_ns;

  /* Of the longest call. */
  int64_t end_ns;
  const struct lock *lock;
  const struct thread *holder; /* As the wait began, or NULL. */
  const struct lock *holding;  /* Once the pass is over: one that it held throughout, or NULL. */
};

struct run_detail {
  struct kept_fields fields; /* Of its first event. */
  struct part *parts;
  size_t part_count, part_capacity;
  struct run_detail *next_spare;
};

/* Fills `*detail` if it is NULL, and returns it. */
struct run_detail *detail_of(struct details *details, struct run_detail **detail);
void detail_release(struct details *details, struct run_detail *detail);

/* `id=7 url="/a"`, or NULL if there are none; and a JSON object. */
struct cell fields_label(struct analysis *analysis, struct run_fields fields);
struct cell fields_json(struct analysis *analysis, struct run_fields fields);

/* `start_ns` is the run's. */
void detail_add_part(struct run_detail *detail, int64_t start_ns, const struct part *added);
