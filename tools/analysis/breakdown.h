/* A breakdown splits the sums of a section by thread and by time, so that the page can give them
 * for a selection. Each subject has an account for each thread. While there is room, an entry is
 * one call, run or sample; then small neighbours are joined. So the sums stay exact, only their
 * times blur, and the entries stay few for any length of trace. */
#pragma once

#include "tools/util/dict.h"

/* With the subject of each. */
enum breakdown_id {
  BREAKDOWN_FILES,    /* A file. */
  BREAKDOWN_FAILURES, /* A failure. */
  BREAKDOWN_HEAP,     /* A stack, or NULL. */
  BREAKDOWN_LEAKS,    /* The same. Its owners are processes, and its entries have no true times. */
  BREAKDOWN_WAITS,    /* A waiter. */
  BREAKDOWN_SCOPES,   /* A scope. */
  BREAKDOWN_PATHS,    /* A scope_path. */
  BREAKDOWN_TIME,     /* A time_use. */
  BREAKDOWN_LOGS,     /* A log_sum. */
  BREAKDOWN_EVENTS,   /* A tally. */
  BREAKDOWNS,
};

enum breakdown_amount {
  AMOUNT_TIME,
  AMOUNT_SELF,
  AMOUNT_RECURSIVE,
  AMOUNT_COUNT,
  AMOUNT_OPENS,
  AMOUNT_ERRORS,
  AMOUNT_BYTES,
  AMOUNT_WRITTEN,
  AMOUNT_LONGEST, /* The only one that is no sum. */
  AMOUNTS,
};

struct entry {
  int64_t from_ns, to_ns;
  uint64_t amounts[AMOUNTS];
  bool is_several;
};

struct account {
  const void *subject, *owner; /* The second is a thread, unless the breakdown says otherwise. */
  struct entry *entries;
  size_t count, capacity;
};

/* Entries that a breakdown keeps besides the first of each account; up to twice that during a pass.
 */
enum { BREAKDOWN_ENTRIES = 12000 };

/* All zeros is an empty breakdown. */
struct breakdown {
  struct dict accounts;
  struct account *recent[256];
  size_t entries;
  double grain; /* The share of the breakdown's sums that a joined entry may have. */
  uint64_t most[AMOUNTS], most_ns; /* That share of each amount, and of the accounts' lengths. */
};

void breakdown_add(struct breakdown *breakdown, const void *subject, const void *owner,
                   const struct entry *entry);
/* Sorts each account by time, and joins entries until at most BREAKDOWN_ENTRIES are spare. */
void breakdown_settle(struct breakdown *breakdown);
/* All of an account as one entry. */
struct entry account_sum(const struct account *account);
void breakdown_free(struct breakdown *breakdown);
