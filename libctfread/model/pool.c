/* Memory that is given out in pieces and freed at once. */
#include "libctfread/model/pool.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Blocks start small, since a recording of a build has thousands of small models. */
enum { SMALLEST_BLOCK = 512, LARGEST_BLOCK = 64 << 10 };

struct pool_block {
  struct pool_block *next;
  size_t size;
  uint64_t data[];
};

static struct pool_block *add_block(struct pool *pool, size_t needed) {
  size_t size = pool->total / 8 + SMALLEST_BLOCK;
  if (size > LARGEST_BLOCK)
    size = LARGEST_BLOCK;
  if (size < needed)
    size = needed;
  struct pool_block *block = malloc(sizeof *block + size);
  if (!block)
    return NULL;
  *block = (struct pool_block){pool->blocks, size};
  pool->blocks = block;
  pool->used = 0;
  return block;
}

void *pool_take(struct pool *pool, size_t size) {
  if (size > SIZE_MAX / 2)
    return NULL;
  size = (size + 7) & ~(size_t)7;
  struct pool_block *block = pool->blocks;
  if (!block || block->size - pool->used < size)
    block = add_block(pool, size);
  if (!block)
    return NULL;
  char *piece = (char *)block->data + pool->used;
  pool->used += size;
  pool->total += size;
  return memset(piece, 0, size);
}

static void free_blocks(struct pool_block *block) {
  while (block) {
    struct pool_block *next = block->next;
    free(block);
    block = next;
  }
}

void pool_reset(struct pool *pool) {
  if (!pool->blocks || pool->blocks->size > LARGEST_BLOCK) {
    pool_free(pool);
    return;
  }
  free_blocks(pool->blocks->next);
  pool->blocks->next = NULL;
  pool->used = pool->total = 0;
}

void pool_free(struct pool *pool) {
  free_blocks(pool->blocks);
  *pool = (struct pool){0};
}
