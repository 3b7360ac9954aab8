/* Writes what the rings of all processes hold, as a trace of its own. */
#pragma once

#include "libctftrace/drain/context.h"

/* Has a snapshot written at the end of the step. The first cause of a step names it. */
void snapshot_request(struct drain *drain, const char *cause, uint32_t process);
/* Writes it, and answers every request so far. Afterwards `is_whole` marks the members that had
 * ended and are in it. */
int snapshot_write(struct drain *drain);
/* The same without LOCK_WORK, whose holder may be stopped at any point of its work and go on later.
 * Call it once, on a drain that `is_aside`. */
int snapshot_write_aside(struct drain *drain, const char *cause, uint32_t process);
