/* Where a function's frame ends, from a binary's unwind tables. */
#pragma once

#include <elfutils/libdwfl.h>
#include <stdint.h>

/* The caller's stack pointer is a register plus `offset`. */
struct frame_top {
  enum { TOP_UNKNOWN, TOP_FROM_SP, TOP_FROM_FP } base;
  int32_t offset;
};

struct frame_top frame_top_at(Dwfl_Module *module, uint64_t address);
