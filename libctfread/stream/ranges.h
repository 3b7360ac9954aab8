/* A set of numbers, kept as ranges. All zeros is an empty one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct ranges {
  void *tree; /* Of tsearch(). No two of its ranges touch. */
};

enum overlap { OVERLAP_NONE, OVERLAP_SOME, OVERLAP_ALL };

/* Both take the numbers from `from` up to, but without, `to`. */

enum overlap ranges_overlap(const struct ranges *set, uint64_t from, uint64_t to);
/* Returns how many were new. It sets `*out_of_memory` where it cannot keep them. */
uint64_t ranges_add(struct ranges *set, uint64_t from, uint64_t to, bool *out_of_memory);

void ranges_clear(struct ranges *set);
