/* Finds the begin that belongs to an end, for the filter and the analysis alike.
 *
 *   a declared scope      by the number of the run in its process image
 *   an async scope        by its name and id, in any process
 *   an undeclared scope   by its name and thread: the begin nearest to where the end's `duration`
 *                         puts it, or else the latest */
#pragma once

#include <sys/queue.h>

#include "common/rules/rules.h"
#include "ctfread.h"
#include "tools/util/map.h"

/* What is worked out once for a class. The members are -1 where it lacks them. */
struct run_class {
  enum scope_side side;
  bool is_async;
  size_t name_length; /* Of the scope's name. */
  uint64_t name_hash;
  int duration;          /* In the payload. */
  int id, held, held_by; /* In the class's context. */
};

struct run_class run_class_of(const struct ctfread_class *event_class);

/* A run's number or an async id. */
static inline uint64_t run_id(const struct run_class *class, const struct ctfread_item *event) {
  return class->id < 0 ? 0 : event->scope[CTFREAD_EVENT_CONTEXT]->members[class->id].u;
}

/* A begin that the tracer held until a rule was decided stands in the trace later than it happened,
 * and perhaps on another thread. These give an event's true time and thread. */
int64_t run_event_ns(const struct run_class *class, const struct ctfread_item *event);
int64_t run_event_tid(const struct run_class *class, const struct ctfread_item *event);

/* One event that waits for its partner. It lies in a structure of the caller's. */
struct half {
  int64_t time_ns;
  uint64_t hash; /* 0 if no end will look for it. */
  size_t process;
  bool is_end, is_indexed;
  struct half *earlier, *later; /* With the same hash. */
  TAILQ_ENTRY(half) by_age;
};

struct pairs {
  struct map latest;
  TAILQ_HEAD(halves, half) all; /* The oldest is first. */
  struct half *unindexed;       /* It and all later ones are not in `latest` yet; may be NULL. */
  size_t count;
};

/* The caller gives up the oldest rather than keep more. */
enum { PAIRS_MAX = 1 << 18 };

void pairs_start(struct pairs *pairs);
void pairs_free(struct pairs *pairs);

/* Keeps a begin; or an async end that found none, since a held begin may follow it. */
void pairs_add(struct pairs *pairs, struct half *half, const struct run_class *class,
               const struct ctfread_item *event);
/* The partner of an event, which stays among the pairs; or NULL. */
struct half *pairs_find(struct pairs *pairs, const struct run_class *class,
                        const struct ctfread_item *event);
void pairs_remove(struct pairs *pairs, struct half *half);

static inline uint64_t hash_more(uint64_t hash, uint64_t word) {
  hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15;
  return hash ?: 1;
}
/* For an async begin that pairs_find() has given: an earlier one of its process with the same name
 * and id that is still open; or NULL. */
const struct half *pairs_rival(const struct half *begin);
