/* In flight mode, each round looks for what no event would tell: a deadlock, and a call or a scope
 * that has been open for as long as a trigger asks. */
#pragma once

#include "libctftrace/drain/context.h"

/* Whether a round has to look at every process. One that deadlocks asks for a visit by itself. */
bool hangs_need_rounds(const struct drain *drain);

/* Asks for a snapshot, once for each hang of a mapped member. */
void hangs_look_for(struct drain *drain, struct member *member);
