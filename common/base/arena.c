/* Memory that is handed out once; see arena.h. */
#include "common/base/arena.h"

#include <stdint.h>

#include "common/base/sys.h"

enum { CHUNK = 65536, CACHE_LINE = 64 };

bool arena_stock(struct arena *arena, size_t size) {
  if (arena->end > arena->next && (size_t)(arena->end - arena->next) >= size)
    return true;
  size = (size + CHUNK - 1) / CHUNK * CHUNK;
  char *pages = arena->wiped ? pages_alloc_wiped(size) : pages_alloc(size);
  if (!pages)
    return false;
  /* In this order, a child that is forked in between sees an arena that is merely empty. */
  __atomic_store_n(&arena->end, NULL, __ATOMIC_SEQ_CST);
  __atomic_store_n(&arena->next, pages, __ATOMIC_SEQ_CST);
  __atomic_store_n(&arena->end, pages + size, __ATOMIC_SEQ_CST);
  return true;
}

void *arena_alloc(struct arena *arena, size_t size) {
  size_t alignment = size < CACHE_LINE ? 16 : CACHE_LINE;
  if (!arena_stock(arena, size + alignment))
    return NULL;
  char *bytes = arena->next + -(uintptr_t)arena->next % alignment;
  arena->next = bytes + size;
  return bytes;
}
