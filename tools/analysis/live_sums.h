/* Inside the analysis: sums by stack of what is live, for the heap and for anonymous mappings. */
#pragma once

#include "tools/analysis/sums.h"
#include "tools/util/message.h"

enum { STACK_BITS = 23 };

/* The index of a stack's sums, which it makes if need be. */
static inline size_t use_index(struct memory *memory, const struct stack *stack) {
  size_t index = stack && stack->index < 1 << STACK_BITS ? stack->index : 0;
  GROWN(memory->uses, memory->use_count, index).stack = index ? stack : NULL;
  return index;
}

/* Copying every stack's bytes at each new peak would be slow. But a stack that has not changed
 * since the peak still holds what it held then, so it is enough to look just before a change. */
static inline void settle(const struct memory *memory, struct heap_use *use) {
  if (use->peak_seen != memory->peaks) {
    use->peak_seen = memory->peaks;
    use->peak_bytes = use->live_bytes;
  }
}

/* To take bytes away, add their negative. */
static inline void add_live(struct memory *memory, struct heap_use *use, uint64_t bytes) {
  settle(memory, use);
  use->live_bytes += bytes;
  memory->live_bytes += bytes;
}

static inline void note_peak(struct memory *memory, int64_t now_ns) {
  if (memory->live_bytes > memory->peak_bytes) {
    memory->peak_bytes = memory->live_bytes;
    memory->peak_ns = now_ns;
    memory->peaks++;
  }
}
