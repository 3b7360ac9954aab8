/* The rare steps of a map: growing and freeing. */
#include "tools/util/map.h"

#include <stdlib.h>

#include "tools/util/message.h"

void map_grow(struct map *map) {
  struct map old = *map;
  map->size = old.size ? old.size * 2 : 16;
  map->shift = 64 - __builtin_ctzll(map->size);
  map->entries = must_have(calloc(map->size, sizeof *map->entries));
  for (size_t i = 0; i < old.size; i++) {
    if (!old.entries[i].key)
      continue;
    size_t at = map_home(map, old.entries[i].key);
    while (map->entries[at].key)
      at = (at + 1) & (map->size - 1);
    map->entries[at] = old.entries[i];
  }
  free(old.entries);
}

void map_free(struct map *map) {
  free(map->entries);
  *map = (struct map){0};
}
