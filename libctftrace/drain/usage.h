/* Reads from /proc what each process and thread has used, and feeds it to the state stream. */
#pragma once

#include "libctftrace/drain/context.h"
#include "libctftrace/drain/piece.h"

/* The more processes and threads there are, the more rounds pass between two readings. */
bool usage_is_due(struct drain *drain, struct member *member);
/* Both are for a mapped member. The first is for a round that has seen it alive. */
void usage_read(struct drain *drain, struct member *member);
void usage_read_for_snapshot(struct drain *drain, struct member *member);

/* A trace that has only its program's own events is kept so: its environment gets the last reading.
 */
bool usage_goes_in_events(const struct drain *drain, const struct member *member);
void usage_keep_for_environment(struct drain *drain, const struct member *member);

/* Puts the next events into `text`, all at that time, and their count into `piece`. */
void usage_next(struct drain *drain, const struct member *member, uint64_t time,
                struct cursor *cursor, struct piece *piece, struct text *text);
