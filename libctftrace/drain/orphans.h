/* Finishes recordings that nobody drains any more, and buffers that are in none. */
#pragma once

#include "libctftrace/drain/context.h"

/* What came of it. */
struct orphan {
  int error;
  bool is_finished;
  uint32_t running; /* Its processes that still record. */
  struct drain_totals totals;
  char folder[FOLDER_SIZE];
};

struct orphan_order {
  const char *output; /* In place of the recording's directory, or NULL. */
  struct sink *sink;
  uint64_t patience_ns; /* For another drain that is at work on it. */
};

/* For a recording that is open to look at. Dead processes are written even where others live on. */
struct orphan orphan_finish(struct recording *recording, struct orphan_order order);

/* Writes the rest of a buffer that has no recording as a trace of its own, and removes it. With a
 * `snapshot_cause`, it writes all that the rings hold as a snapshot. */
struct orphan buffer_finish_alone(struct buffer *buffer, struct orphan_order order,
                                  const char *snapshot_cause);

/* Both of those, for the user's own orphans in a directory, as far as that takes no sink. So a
 * crash loop cannot fill shared memory. `own` is the path of the caller's recording. */
void orphans_sweep(const char *output, uint64_t directory_id, const char *own);
