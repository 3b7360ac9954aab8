/* The treap; see ranges.h. A range's rank is a hash of its start, and nothing here recurses. */
#include "common/base/ranges.h"

#include <stddef.h>

#include "common/base/table.h"

static uint64_t rank(const struct address_range *range) {
  return hash_add(hash_add(hash_add(0, range->start), 0), 0);
}

void range_set_add(struct address_range **root, struct address_range *range) {
  while (*root && rank(*root) > rank(range))
    root = range->start < (*root)->start ? &(*root)->below : &(*root)->above;
  struct address_range *rest = *root, **below = &range->below, **above = &range->above;
  *root = range;
  while (rest)
    if (rest->start < range->start) {
      *below = rest;
      rest = *(below = &rest->above);
    } else {
      *above = rest;
      rest = *(above = &rest->below);
    }
  *below = *above = NULL;
}

void range_set_remove(struct address_range **root, const struct address_range *range) {
  while (*root != range)
    root = range->start < (*root)->start ? &(*root)->below : &(*root)->above;
  struct address_range *below = range->below, *above = range->above;
  while (below && above)
    if (rank(below) > rank(above)) {
      *root = below;
      below = *(root = &below->above);
    } else {
      *root = above;
      above = *(root = &above->below);
    }
  *root = below ? below : above;
}

struct address_range *range_set_first(struct address_range *root, uint64_t start, uint64_t end) {
  struct address_range *first = NULL;
  for (; root; root = root->end > start ? root->below : root->above)
    if (root->end > start)
      first = root;
  return first && first->start < end && start < end ? first : NULL;
}
