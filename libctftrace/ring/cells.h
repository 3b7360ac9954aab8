/* Reads a buffer's table of descriptors from under its writers. */
#pragma once

#include "libctftrace/ring/buffer.h"

struct cells {
  const struct descriptor_cell *first, *rest;
  uint32_t count;
};

uint32_t cells_count(const struct buffer *buffer);
/* Maps the first `count` cells, or else those of the header alone. */
struct cells cells_map(const struct buffer *buffer, uint32_t count);
void cells_unmap(const struct buffer *buffer, const struct cells *cells);

/* A copy, and the name that cell_add_name() appends with its NUL, are those of one lifetime only if
 * cell_is_unchanged() afterwards. */
struct descriptor_cell cell_copy(const struct cells *cells, uint32_t index);
bool cell_add_name(struct text *text, const struct cells *cells, struct descriptor_cell cell);
bool cell_is_unchanged(const struct cells *cells, uint32_t index, uint32_t state);
