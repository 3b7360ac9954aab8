/* Inside the analysis: how much of a run's time its children took.
 *
 * That comes from one number a thread, `covered`: the time that finished runs have taken, with
 * nested ones counted once. What it grew by during a run is that run's children. A run's begin may
 * be missing or late, so marks remember what `covered` was at earlier times. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "tools/util/message.h"
#include "tools/util/order.h"

enum { MARKS_MAX = 1 << 14 };

/* A finished run that no other has claimed yet, or several old ones. */
struct mark {
  int64_t start_ns, end_ns;
  uint64_t covered_before;
  bool is_several;
};

struct nesting {
  struct mark *marks;
  size_t mark_count, mark_capacity;
  uint64_t covered;
  int64_t tangled_ns; /* Runs that began by then share time with one that does not nest. */
  int64_t checked_ns; /* The latest gap that drop_stale() in scopes.c has dealt with. */
};

static inline struct nesting *nesting_new(void) {
  struct nesting *nesting = must_have(calloc(1, sizeof *nesting));
  nesting->tangled_ns = nesting->checked_ns = INT64_MIN;
  return nesting;
}

static inline void nesting_free(struct nesting *nesting) {
  if (nesting)
    free(nesting->marks);
  free(nesting);
}

/* The first of the marks that lie after `start_ns`. */
static inline size_t marks_since(const struct nesting *nesting, int64_t start_ns) {
  size_t first = nesting->mark_count;
  for (; first; first--) {
    const struct mark *mark = &nesting->marks[first - 1];
    if (mark->start_ns + (int64_t)(time_between(mark->start_ns, mark->end_ns) / 2) < start_ns)
      break;
  }
  return first;
}

static inline void add_mark(struct nesting *nesting, struct mark mark) {
  struct mark *marks = nesting->marks;
  if (nesting->mark_count == MARKS_MAX) { /* The older half are joined in twos. */
    for (size_t i = 0; i < MARKS_MAX / 4; i++)
      marks[i] = (struct mark){marks[2 * i].start_ns, marks[2 * i + 1].end_ns,
                               marks[2 * i].covered_before, true};
    memmove(marks + MARKS_MAX / 4, marks + MARKS_MAX / 2, MARKS_MAX / 2 * sizeof *marks);
    nesting->mark_count -= MARKS_MAX / 4;
  }
  GROWN(nesting->marks, nesting->mark_capacity, nesting->mark_count) = mark;
  nesting->mark_count++;
}

/* The nearest start to `start_ns` that cuts through no finished run. */
static inline int64_t nesting_clear_start(const struct nesting *nesting, int64_t start_ns) {
  size_t first = marks_since(nesting, start_ns);
  const struct mark *inside = first < nesting->mark_count ? &nesting->marks[first] : NULL;
  const struct mark *before = first ? &nesting->marks[first - 1] : NULL;
  if (inside && !inside->is_several)
    start_ns = earlier_of(start_ns, inside->start_ns);
  return before && !before->is_several ? later_of(start_ns, before->end_ns) : start_ns;
}

/* Adds a finished run, of which `counted_ns` count, and returns the time of its children.
 * `at_begin` is what `covered` was then, or NULL if its begin was not seen in time. */
static inline uint64_t nesting_add(struct nesting *nesting, int64_t start_ns, int64_t end_ns,
                                   uint64_t counted_ns, const uint64_t *at_begin) {
  size_t first = marks_since(nesting, start_ns);
  uint64_t before = at_begin                      ? *at_begin
                    : first < nesting->mark_count ? nesting->marks[first].covered_before
                                                  : nesting->covered;
  uint64_t children = nesting->covered > before ? nesting->covered - before : 0;
  nesting->covered = before + counted_ns;
  nesting->mark_count = first;
  add_mark(nesting, (struct mark){start_ns, end_ns, before, false});
  return children;
}
