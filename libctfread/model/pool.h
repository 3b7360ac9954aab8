/* Memory that is given out in pieces and freed at once. */
#pragma once

#include <stddef.h>

struct pool_block;
struct pool {
  struct pool_block *blocks;
  size_t used;  /* Of the newest block. */
  size_t total; /* Bytes given out. */
};

/* Zeroed memory, or NULL. */
void *pool_take(struct pool *pool, size_t size);
/* Takes back all pieces, but keeps a little memory for the next ones. */
void pool_reset(struct pool *pool);
void pool_free(struct pool *pool);
