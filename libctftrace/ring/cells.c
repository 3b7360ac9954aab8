/* Copies cells, and follows the chain of a long name; see cells.h. */
#include "libctftrace/ring/cells.h"

#include <limits.h>
#include <string.h>

#include "common/base/sys.h"

uint32_t cells_count(const struct buffer *buffer) {
  return HEADER_CELLS + smaller(LOAD_ACQUIRE(buffer->header->cell_count),
                                buffer->geometry.cells_size / sizeof(struct descriptor_cell));
}

struct cells cells_map(const struct buffer *buffer, uint32_t count) {
  const struct descriptor_cell *rest =
      count > HEADER_CELLS ? buffer_map_table(buffer, TABLE_OF_CELLS, NULL) : NULL;
  return (struct cells){buffer->header->cells, rest, rest ? count : HEADER_CELLS};
}

void cells_unmap(const struct buffer *buffer, const struct cells *cells) {
  if (cells->rest && !buffer->whole)
    pages_free((void *)cells->rest, buffer->geometry.cells_size);
}

static const struct descriptor_cell *cell_at(const struct cells *cells, uint32_t index) {
  return index < HEADER_CELLS ? &cells->first[index] : &cells->rest[index - HEADER_CELLS];
}

struct descriptor_cell cell_copy(const struct cells *cells, uint32_t index) {
  uint32_t state = LOAD_ACQUIRE(cell_at(cells, index)->state);
  struct descriptor_cell cell = *cell_at(cells, index);
  cell.state = state;
  return cell;
}

bool cell_add_name(struct text *text, const struct cells *cells, struct descriptor_cell cell) {
  for (size_t size = 0; size < PATH_MAX; size += sizeof cell.name) {
    size_t length = strnlen(cell.name, sizeof cell.name);
    text_add_bytes(text, cell.name, smaller(length + 1, sizeof cell.name));
    if (length < sizeof cell.name)
      return true;
    if (!cell.next || cell.next > cells->count)
      break;
    cell = *cell_at(cells, cell.next - 1);
  }
  return false;
}

bool cell_is_unchanged(const struct cells *cells, uint32_t index, uint32_t state) {
  /* Pairs with the owner's claim of a cell, which comes before it writes there. */
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  return LOAD(cell_at(cells, index)->state) == state;
}
