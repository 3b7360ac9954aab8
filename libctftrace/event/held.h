/* What the process remembers of runs between their begin and their end, where a rule judges them as
 * a whole. Any thread or signal handler may use it; nothing waits, and nothing is freed. */
#pragma once

#include "common/rules/rules_runs.h"
#include "libctftrace/event/class.h"

enum { HELD_PAYLOAD_MAX = 896 };

struct watched_scope;

struct held_run {
  uint64_t ticks; /* Of its begin. */
  uint64_t rules; /* A hash of the rules that the facts are about. */
  struct rule_facts events, triggers;
  bool is_written; /* Its begin is in the trace. */
  bool is_kept;    /* Its begin is here. With neither, that was rejected. */
  bool has_triggered;
  bool is_async;
  uint32_t epoch;
  struct watched_scope *watch; /* Or NULL. */

  /* The begin, if it is kept. */
  struct event_class *class;
  const void *caller;
  uint64_t run;
  uint32_t tid, cpu, stack, missing, size;
  unsigned char payload[HELD_PAYLOAD_MAX];
};

/* Maps the table, which is otherwise done at its first use. False if memory is short. */
bool held_prepare(void);

/* Each of these three gives a record that is the caller's alone, or NULL. It goes back with
 * held_put() or held_drop(). */

/* One to fill. Where there is no room it is the oldest near `key`, and `*is_old` is set. */
struct held_run *held_claim(uint64_t key, bool *is_old);
/* The latest under `key`. */
struct held_run *held_take(uint64_t key);
/* The next async run whose begin is kept, from `*position` on, which starts as 0; and its key. */
struct held_run *held_take_async(uint32_t *position, uint64_t *key);

/* Whether a begin of that scope and epoch may be kept here. */
bool held_has_scope(uint32_t scope, uint32_t epoch);

void held_put(struct held_run *run, uint64_t key);
void held_drop(struct held_run *run);
