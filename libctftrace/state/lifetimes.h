/* The owner's side of the buffer file's table of descriptors; ring/layout.h describes its cells.
 * Only growing the table takes a lock. */
#pragma once

#include <stdint.h>

#include "common/format/ids.h"

/* Returns a handle, or 0 where there is no room. */
uint32_t lifetime_begin(int fd, enum descriptor_kind kind, const char *name, uint64_t since);
/* Returns what lifetime_extend() takes to move the end to a later moment. Both accept 0. */
uint64_t lifetime_end(uint32_t handle);
void lifetime_extend(uint64_t ended);

/* When the buffer is left: its cells become plain memory, for a thread that is writing one. */
void lifetimes_leave(void);
