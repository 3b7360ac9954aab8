/* The sections `blocked` and `deadlocks`: the calls that were open at the end. */
#pragma once

#include "tools/analysis/sums.h"
#include "tools/analysis/table.h"

extern const struct column blocked_columns[], deadlock_columns[], name_column[];

enum {
  BLOCKED_TIME,
  BLOCKED_PID,
  BLOCKED_TID,
  BLOCKED_THREAD,
  BLOCKED_CALL,
  BLOCKED_OBJECT,
  BLOCKED_HOLDER,
  BLOCKED_HOLDER_TID,
  BLOCKED_LAST_HOLDER_TID,
  BLOCKED_HELD_BY,
  BLOCKED_FUNCTION,
  BLOCKED_STACK,
  BLOCKED_COLUMNS,
};
enum { DEADLOCK_TIME, DEADLOCK_PID, DEADLOCK_CYCLE, DEADLOCK_LOCKS, DEADLOCK_THREADS };

/* The row of a call. One with no name stands for a thread that is in none. */
void blocked_cells(struct analysis *analysis, const struct open_call *call,
                   struct cell cells[BLOCKED_COLUMNS]);
void fill_blocked(struct analysis *analysis, struct table *table);
void fill_deadlocks(struct analysis *analysis, struct table *table);

/* Whether a thread is in a deadlock, or has waited a second for anything but work to do. */
bool blocked_shows_trouble(const struct analysis *analysis);
