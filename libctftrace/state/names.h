/* Each open descriptor's name, in private memory, so that a forked child has those of the moment of
 * its birth. Every change also goes to the buffer file. Only the thread that holds a descriptor
 * changes its name, so there is no lock. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/format/ids.h"

/* The name is that of `base`, unless that is NO_BASE, and then `parts`, up to a NULL. A `kind` of 0
 * is that of the base. Where the base has no name or there is no room, `fd` has none either. */
enum { NO_BASE = INT_MIN };
void name_set(int fd, enum descriptor_kind kind, int base, const char *const *parts);
/* Returns what lifetime_end() does. */
uint64_t name_drop(int fd);
/* Above every descriptor that has had a name. */
unsigned names_limit(void);
bool name_is_known(int fd);
/* Returns the kind, or 0 where it has no name that fits. */
enum descriptor_kind name_copy(int fd, char *text, size_t size);
/* Whether its name has these bytes in it. */
bool name_contains(int fd, const char *bytes, size_t size);

/* Drops the names of the descriptors (CLONE_FILES) or of the working directory (CLONE_FS), and
 * takes no more until a fork. */
void names_untrack(unsigned flags);

/* Enters all names in a new buffer. */
void names_publish(void);
