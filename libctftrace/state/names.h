/* Each open descriptor's name, in private memory, so that a forked child has those of the moment of
 * its birth. Every change also goes to the buffer file. Only the thread that holds a descriptor
 * changes its name, so there is no lock. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/format/ids.h"

/* The name is that of `base`, unless that is NO_BASE, and then `parts`, up to a NULL. With a base,
 * `kind` is ignored. Where the base has no name or there is no room, `fd` has none either. */
enum { NO_BASE = INT_MIN };
void name_set(int fd, enum descriptor_kind kind, int base, const char *const *parts);
/* Returns what lifetime_end() does. */
uint64_t name_drop(int fd);
/* Above every descriptor that has had a name. */
unsigned names_limit(void);
bool name_is_known(int fd);

/* Enters all names in a new buffer. */
void names_publish(void);
