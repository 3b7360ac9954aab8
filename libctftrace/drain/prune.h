/* Holds the trace directory under CTFTRACE_MAX_SIZE, by deleting the oldest of our own files. */
#pragma once

#include "libctftrace/drain/context.h"

/* A stream file grows to this size under a cap. */
static inline uint64_t rotation_size(const struct drain *drain) {
  return drain->settings.max_size / 16;
}

static inline bool prune_is_due(const struct drain *drain) {
  return drain->settings.max_size && LOAD(drain->journal->unpruned) >= rotation_size(drain);
}

/* Only for the driver's own thread. */
void prune_if_due(struct drain *drain);
