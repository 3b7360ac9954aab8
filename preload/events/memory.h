/* What the C and C++ allocation wrappers share. */
#pragma once

#include "preload/interpose/wrap.h"

/* `new` usually calls malloc, `delete` free, and reallocarray realloc. The outer wrapper makes a
 * note here, so that the block gives one event. The inner one clears it, so an exception that skips
 * the outer wrapper's end leaves nothing behind that matters. */
struct outer_call {
  size_t size;       /* The allocation under way, or 0. */
  bool inner_failed; /* Whatever follows, such as a retry, is recorded by the inner wrapper. */
  void *freed;
};

extern THREAD_LOCAL struct outer_call outer_call;

/* No allocator asks for 0 bytes on behalf of its caller. */
ALWAYS_INLINE void begin_outer_allocation(size_t size) {
  outer_call.size = size ? size : 1;
  outer_call.inner_failed = false;
}

/* Returns whether the outer wrapper should record the allocation. */
ALWAYS_INLINE bool end_outer_allocation(void) {
  outer_call.size = 0;
  return !outer_call.inner_failed;
}

/* Whether an outer wrapper records this allocation. It may have been rounded up to `alignment`. */
ALWAYS_INLINE bool is_inner_allocation(size_t size, size_t alignment, const void *ptr) {
  if (!UNLIKELY(outer_call.size) || (size ? size : 1) - outer_call.size >= alignment)
    return false;
  outer_call.size = 0;
  outer_call.inner_failed = !ptr;
  return ptr;
}

ALWAYS_INLINE bool is_inner_release(const void *ptr) {
  if (!UNLIKELY(outer_call.freed) || outer_call.freed != ptr)
    return false;
  outer_call.freed = NULL;
  return true;
}

/* Bytes are throughput, so the usual allocation has a small class of its own. */
ALWAYS_INLINE bool is_usual(size_t size, const void *ptr) {
  return !UNLIKELY(!ptr || (uint64_t)size >> 32);
}

#define MEMORY_ERROR ptr ? 0 : ENOMEM
