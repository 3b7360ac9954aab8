/* The table of a recording's buffers. A drain maps one while it has work there, and keeps no
 * descriptor for it: so any number of processes fit any limit. */
#pragma once

#include "libctftrace/drain/context.h"

/* Adds the buffers that are new. */
void members_find(struct drain *drain);
/* Maps the buffers that are there now, which keeps them in reach if their files are deleted. */
void members_hold(struct drain *drain);
/* Whether someone has deleted the recording's files, as systemd-logind does when their user logs
 * out. What this drain has mapped is then all that any drain can reach. */
bool members_are_unlinked(struct drain *drain);
/* Takes those that are gone out of the table. */
void members_compact(struct drain *drain);
void members_free(struct drain *drain);

/* Both set `is_gone` where the buffer is. The first sets `*lives`, unless that is NULL. */
int member_map(struct drain *drain, struct member *member, bool *lives);
bool member_lives(struct drain *drain, struct member *member);
/* Unmaps it, unless it is in use or worth keeping. */
void member_rest(struct drain *drain, struct member *member);
/* Removes a mapped member's buffer, answers its requests, and gives its memory back to the budget.
 */
void member_release(struct drain *drain, struct member *member, int error);

/* Whether a mapped member belongs in the trace. A child that only goes on to exec does not. */
bool member_matters(const struct member *member);
void member_answer(const struct member *member, uint32_t *done, uint32_t ticket, int error);

void member_forget_look(struct member *member);
