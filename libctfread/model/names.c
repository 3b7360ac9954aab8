/* A hash table from an owner and a name to a pointer. */
#include "libctfread/model/names.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct name_entry {
  const void *owner, *value;
  const char *name;
};

static struct name_entry *slot_of(const struct names *names, const void *owner, const char *name) {
  uint64_t hash = (uintptr_t)owner * 0x9e3779b97f4a7c15u;
  for (const char *c = name; *c; c++)
    hash = (hash ^ (uint8_t)*c) * 0x100000001b3u;
  for (size_t i = hash ^ hash >> 32;; i++) {
    struct name_entry *entry = &names->entries[i & (names->capacity - 1)];
    if (!entry->name || (entry->owner == owner && !strcmp(entry->name, name)))
      return entry;
  }
}

void *names_find(const struct names *names, const void *owner, const char *name) {
  return names->count ? (void *)slot_of(names, owner, name)->value : NULL;
}

static bool grow(struct names *names) {
  struct names larger = {.count = names->count};
  larger.capacity = names->capacity ? 2 * names->capacity : 128;
  larger.entries = calloc(larger.capacity, sizeof *larger.entries);
  if (!larger.entries)
    return false;
  for (size_t i = 0; i < names->capacity; i++) {
    const struct name_entry *entry = &names->entries[i];
    if (entry->name)
      *slot_of(&larger, entry->owner, entry->name) = *entry;
  }
  free(names->entries);
  *names = larger;
  return true;
}

bool names_put(struct names *names, const void *owner, const char *name, const void *value) {
  if (2 * names->count >= names->capacity && !grow(names))
    return false;
  struct name_entry *entry = slot_of(names, owner, name);
  names->count += !entry->name;
  *entry = (struct name_entry){owner, value, name};
  return true;
}

void names_free(struct names *names) {
  free(names->entries);
  *names = (struct names){0};
}
