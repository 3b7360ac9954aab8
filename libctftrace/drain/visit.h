/* What the drain does for one member: it notes its end, writes its events, and answers it. */
#pragma once

#include "libctftrace/drain/context.h"

/* In a round over all members, every committed event is written. Else only full packets are,
 * unless the member has asked for more or has ended. Returns an error that will last. */
int member_visit(struct drain *drain, struct member *member, bool is_round);
/* Concludes the visits that waited for a batch. */
void visits_conclude(struct drain *drain);

/* Adds a mapped member to the recording's totals, once. */
void member_count_once(struct drain *drain, struct member *member);
/* Removes a member that has ended. With `is_lost`, what the trace lacks of it is counted. */
void member_retire(struct drain *drain, struct member *member, bool is_lost);
/* Whether a mapped member's last events are worth a snapshot at the end of the recording.
 * `older_exit` is the latest time at which a member with a lower serial exited, or 0. */
bool member_wants_last_snapshot(const struct drain *drain, const struct member *member,
                                uint64_t older_exit);
