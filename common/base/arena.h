/* Memory that is handed out once and never taken back, without malloc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* All zeros is an empty one. For one thread at a time. */
struct arena {
  char *next, *end;
  bool wiped; /* A forked child finds what it gave zeroed. */
};

/* Zeroed, and aligned to a cache line where it is that large; NULL where there is no memory. */
void *arena_alloc(struct arena *arena, size_t size);
/* Sees to it that this much can be had without a system call. */
bool arena_stock(struct arena *arena, size_t size);
