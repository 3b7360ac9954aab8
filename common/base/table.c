/* The writing side of table.h. */
#include "common/base/table.h"

#include <string.h>

#include "common/base/sys.h"

enum { FIRST_CAPACITY = 256 };

static void *place(struct table *table, const void *entry, size_t entry_size) {
  table_key key = *(const table_key *)entry, *free_key;
  size_t slot = table_first_slot(key);
  do
    free_key = (table_key *)(table->entries + (slot++ & table->mask) * entry_size);
  while (*free_key);
  table->used++;
  memcpy(free_key + 1, (const table_key *)entry + 1, entry_size - sizeof key);
  __atomic_store_n(free_key, key, __ATOMIC_RELEASE);
  return free_key;
}

/* A reader may still be in the old table, so it stays: all of them together are smaller than the
 * newest. */
static struct table *doubled(const struct table *old, size_t entry_size) {
  size_t capacity = old ? 2 * (old->mask + 1) : FIRST_CAPACITY;
  struct table *table = pages_alloc(sizeof *table + capacity * entry_size);
  if (!table)
    return NULL;
  table->mask = capacity - 1;
  for (size_t slot = 0; old && slot <= old->mask; slot++) {
    const void *entry = old->entries + slot * entry_size;
    if (*(const table_key *)entry)
      place(table, entry, entry_size);
  }
  return table;
}

void *table_add(struct table **home, const void *entry, size_t entry_size, size_t limit) {
  struct table *table = *home;
  if (table && table->used >= limit)
    return NULL;
  if (!table || table->used > table->mask / 2) {
    table = doubled(table, entry_size);
    if (!table)
      return NULL;
    __atomic_store_n(home, table, __ATOMIC_RELEASE);
  }
  return place(table, entry, entry_size);
}
