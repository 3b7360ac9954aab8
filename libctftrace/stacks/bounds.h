/* Which stack memory can be read. Wrong unwind tables, guesses and damaged frames lead anywhere. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Readable from `low` up to, and without, `high`. */
struct bounds {
  uintptr_t low, high;
};

/* Whether an address is on the stack that the thread was started with. */
bool own_stack_has(uintptr_t sp);

/* What is known around the running function's own stack pointer. */
struct bounds bounds_at(uintptr_t sp);

/* Bounds that take in the word at `address`, or empty ones where it cannot be read. */
struct bounds bounds_moved(struct bounds known, uintptr_t address);
