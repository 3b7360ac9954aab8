/* The tables of `ctftrace top`, in the columns and words of the report's `blocked`. */
#pragma once

#include "tools/analysis/blocked.h"
#include "tools/control/live.h"

enum { TOP_CPU, TOP_CPU_TIME, TOP_STATE, TOP_PROGRAM, TOP_BLOCKED };

struct top {
  struct analysis analysis; /* Holds the texts, and the calls. */
  struct column columns[TOP_BLOCKED + BLOCKED_COLUMNS + 1];
  struct table *deadlocks;
  struct table *threads; /* Those that use most CPU first, then those that wait for no work. */
  struct table *notes;
  size_t processes;
};

/* The tables hold until top_free(), or the next look. */
void top_build(struct top *top, const struct live *live);
void top_free(struct top *top);

/* What the look saw of one of `analysis.open_calls`. */
static inline const struct live_call *top_seen_call(const struct open_call *call) {
  const struct live_call *seen;
  memcpy((void *)&seen, dict_key(call), sizeof(void *));
  return seen;
}
