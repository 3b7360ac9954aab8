/* The trace's metadata, which is on disk before any packet that needs it. */
#pragma once

#include "libctftrace/drain/context.h"

/* Gives a mapped member a place in the trace. The second one makes it a tree. */
void trace_admit(struct drain *drain, const struct member *member);

/* Brings the metadata up to date; with `exact`, its clock too. */
int describe(struct drain *drain, bool exact);
/* Does both, and so makes the trace ready for all that the member has committed so far. */
int describe_member(struct drain *drain, struct member *member);
