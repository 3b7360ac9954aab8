/* The drain turns one process's buffer into its trace. The consumer thread, `ctftrace record` and
 * recovery all drive this one. It uses no malloc, and trusts nothing in the buffer. */
#pragma once

#include "libctftrace/drain/types.h"

/* Call once the driver's fields are set, and the rest zeroed. */
void drain_init(struct drain *drain);

/* Writes full packets, serves requests, and about once a second flushes the rest. Returns the
 * nanoseconds until it should be called again. */
uint64_t drain_step(struct drain *drain);

/* Writes everything that is committed. */
int drain_flush(struct drain *drain);

/* Writes the rings' contents as a trace of their own. */
int drain_snapshot(struct drain *drain, const char *cause);

/* Completes the trace, or writes the last snapshot, and removes the buffer. `death` says how a
 * process ended that could not say so itself. On failure the buffer stays, for a recovery. */
int drain_finish(struct drain *drain, const char *death);

/* Opens the directories now, while the process can still reach them. */
void drain_settle(struct drain *drain);
/* Closes every descriptor; the next call opens what it needs again. */
void drain_park(struct drain *drain);
/* Frees its memory. It closes nothing: after fork the descriptors are not this process's. */
void drain_free(struct drain *drain);

/* Finishes the traces of dead processes that recorded into `output`, as far as that takes no
 * sink. Returns how many buffers are still alive. */
unsigned orphans_finish(const char *output, uint64_t directory_id, const char *own_name);
