/* A hash table from one word to another, with removal. It is inline because it holds the live heap,
 * which nearly every event changes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
  uint64_t key; /* 0 marks a free entry, so that key is never found. */
  union {
    uint64_t value;
    void *pointer;
  };
};

/* All zeros is an empty map. */
struct map {
  struct map_entry *entries;
  size_t count, size;
  unsigned shift;
};

void map_grow(struct map *map);
void map_free(struct map *map);

static inline size_t map_home(const struct map *map, uint64_t key) {
  key *= 0x9e3779b97f4a7c15;
  return (key ^ key >> 32) * 0x9e3779b97f4a7c15 >> map->shift;
}

/* Entries move at the next map_put() or map_remove(). */
static inline struct map_entry *map_find(const struct map *map, uint64_t key) {
  if (!map->count)
    return NULL;
  for (size_t at = map_home(map, key); map->entries[at].key; at = (at + 1) & (map->size - 1))
    if (map->entries[at].key == key)
      return &map->entries[at];
  return NULL;
}

static inline void *map_pointer(const struct map *map, uint64_t key) {
  struct map_entry *entry = map_find(map, key);
  return entry ? entry->pointer : NULL;
}

/* The entry of `key`. A new one has the value 0. */
static inline struct map_entry *map_put(struct map *map, uint64_t key) {
  if (map->count * 2 >= map->size)
    map_grow(map);
  size_t at = map_home(map, key);
  for (; map->entries[at].key; at = (at + 1) & (map->size - 1))
    if (map->entries[at].key == key)
      return &map->entries[at];
  map->count++;
  map->entries[at] = (struct map_entry){.key = key};
  return &map->entries[at];
}

/* Later entries shift back into the hole, so no tombstones pile up. */
static inline void map_remove(struct map *map, struct map_entry *entry) {
  size_t mask = map->size - 1, hole = entry - map->entries;
  for (size_t at = (hole + 1) & mask; map->entries[at].key; at = (at + 1) & mask)
    if (((at - map_home(map, map->entries[at].key)) & mask) >= ((at - hole) & mask)) {
      map->entries[hole] = map->entries[at];
      hole = at;
    }
  map->entries[hole].key = 0;
  map->count--;
}
