/* A hash table that threads and signal handlers search without a lock. It only grows, under the
 * process lock, and is whole at every instant, so a forked child can go on with it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The first member of every entry. 0 marks a free one. */
typedef uint64_t table_key __attribute__((aligned(8)));

/* A NULL table is empty. */
struct table {
  size_t mask, used;
  unsigned char entries[] __attribute__((aligned(64)));
};

static inline uint64_t hash_add(uint64_t hash, uint64_t word) {
  return ((hash << 29 | hash >> 35) ^ word) * 0x9e3779b97f4a7c15;
}

static inline size_t table_first_slot(table_key key) {
  return hash_add(0, key) >> 40;
}

/* The entry with this key, or NULL. */
static inline void *table_find(struct table *const *home, size_t entry_size, table_key key) {
  struct table *table = __atomic_load_n(home, __ATOMIC_ACQUIRE);
  if (!table)
    return NULL;
  for (size_t slot = table_first_slot(key);; slot++) {
    void *entry = table->entries + (slot & table->mask) * entry_size;
    /* Pairs with the release in table_add(): the rest of the entry is there before its key. */
    table_key found = __atomic_load_n((table_key *)entry, __ATOMIC_ACQUIRE);
    if (!found)
      return NULL;
    if (found == key)
      return entry;
  }
}

/* Copies in an entry whose key is new. Returns NULL where the table has `limit` entries, or there
 * is no memory. Entries move as the table grows; the old copies stay readable. */
void *table_add(struct table **home, const void *entry, size_t entry_size, size_t limit);
