/* The drain turns a recording's buffers into its trace. The consumer thread, `ctftrace record`, the
 * standby and recovery all drive this one, and so does a traced thread where none of those is
 * there. It uses no malloc, and trusts nothing in a buffer. */
#pragma once

#include "libctftrace/drain/context.h"

/* Call once the driver's fields are set, and the rest zeroed. */
int drain_open(struct drain *drain);
/* Opens the directory now, while the process can still reach it. */
void drain_settle(struct drain *drain);
/* Closes every descriptor; the next call opens what it needs again. */
void drain_park(struct drain *drain);
/* Parks it, and frees its memory. */
void drain_close(struct drain *drain);

/* One driver works at a time. -EAGAIN: another still does. -ESRCH: the recording is gone. */
int drain_lock(struct drain *drain, uint64_t timeout_ns);
void drain_unlock(struct drain *drain);

/* The rest is under that lock. */

/* Writes full packets and serves requests. About once a second, or with `is_round`, it writes all
 * the rest and looks for deaths. Returns the nanoseconds until it should be called again. */
uint64_t drain_step(struct drain *drain, bool is_round);

/* Whether every other process has gone. If so, none can join any more, and drain_finish() is due.
 */
bool drain_shut(struct drain *drain);

/* Takes the mark of an unfinished trace away, though a few more events may come. */
void drain_seal(struct drain *drain);

/* Completes the trace, or writes the last snapshot, and removes the recording. Processes that
 * still run are switched off, and `interruption` is the cause of their end. On failure what is
 * missing is counted in the trace, and the buffers stay for a recovery. */
int drain_finish(struct drain *drain, const char *interruption);

/* Has the trace go on in a new folder, as where the old one is out of reach. */
void drain_restart(struct drain *drain);

/* Tells the processes that this thread sleeps on the wakeup from now on, or no longer. */
void drain_attend(struct drain *drain);
void drain_attend_no_more(struct drain *drain);
