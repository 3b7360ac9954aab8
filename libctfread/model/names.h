/* A hash table from an owner and a name to a pointer. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct name_entry;
struct names {
  struct name_entry *entries;
  size_t count, capacity;
};

void *names_find(const struct names *names, const void *owner, const char *name);

/* Adds or replaces. `name` is not copied. False when memory runs out. */
bool names_put(struct names *names, const void *owner, const char *name, const void *value);

void names_free(struct names *names);
