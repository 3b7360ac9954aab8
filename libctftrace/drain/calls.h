/* Writes the calls that a process is in, and its status: with each snapshot, and at its end. */
#pragma once

#include "libctftrace/ctf/description.h"
#include "libctftrace/drain/context.h"
#include "libctftrace/drain/piece.h"

/* Takes a look at a mapped member, for its feed of RING_OF_CALLS. False where memory is short. */
bool calls_observe(struct drain *drain, struct member *member);

/* Makes a piece of the event at the index `*next` or after, if there is one, and moves on. */
void calls_next(struct drain *drain, const struct member *member, uint64_t *next,
                struct piece *piece, struct text *text);

/* The name of the class that a call or a scope refers to; false if it is not known. */
bool class_name_of(struct drain *drain, uint32_t reference, char name[DESCRIPTION_MAX_NAME]);
