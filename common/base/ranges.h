/* A set of address ranges that do not overlap, as a treap. Its nodes are the caller's memory. */
#pragma once

#include <stdint.h>

struct address_range {
  uint64_t start, end; /* Not to be changed while it is in a set. */
  struct address_range *below, *above;
};

/* A NULL root is an empty set. */
void range_set_add(struct address_range **root, struct address_range *range);
void range_set_remove(struct address_range **root, const struct address_range *range);
/* The lowest one that overlaps the addresses from `start` up to `end`, or NULL. */
struct address_range *range_set_first(struct address_range *root, uint64_t start, uint64_t end);
