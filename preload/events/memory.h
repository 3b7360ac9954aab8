/* What the C and C++ allocation wrappers share. */
#pragma once

#include "libctftrace/lifecycle/memory_hooks.h"
#include "preload/interpose/wrap.h"

/* One call may lead to others, and must still give one event. The outer wrapper makes a note here.
 *
 * An allocator in a library may build any of its functions on the others, with any sizes. Such a
 * call is known by coming from the object that holds `callee`. In the C and C++ libraries that
 * proves nothing, so their calls (new of malloc, delete of free, reallocarray of realloc) are known
 * by their argument. Either way, a note that a jump leaves behind hides no call of the program. */
struct outer_call {
  const void *callee; /* The real function under way, or NULL. */
  size_t size;        /* The allocation under way, or 0. */
  bool inner_failed;  /* Whatever follows, such as a retry, is recorded by the inner wrapper. */
  void *freed;
  const void *caller; /* Of `new`. */
};

extern THREAD_LOCAL struct outer_call outer_call;

/* The object that holds some code, or NULL. It must be one that the program began with. */
const struct link_map *object_of_code(const void *address);

struct code {
  uintptr_t start, size;
};

/* That object's code, or none. */
struct code code_around(const void *address);

ALWAYS_INLINE bool is_in(const struct code *code, const void *address) {
  return UNLIKELY((uintptr_t)address - code->start < code->size);
}

/* Whether the allocator's function under way makes this call. */
bool is_allocator_call(const void *caller);

/* Whether it is the allocator that calls, at any time. */
bool is_allocator_code(const void *caller);

ALWAYS_INLINE bool is_inner_call(const void *caller) {
  return UNLIKELY(__atomic_load_n(&outer_call.callee, __ATOMIC_RELAXED)) &&
         is_allocator_call(caller);
}

/* No allocator asks for 0 bytes on behalf of its caller. */
ALWAYS_INLINE void begin_outer_allocation(size_t size) {
  outer_call.size = size ? size : 1;
  outer_call.inner_failed = false;
}

/* Returns whether the outer wrapper should record the allocation. */
ALWAYS_INLINE bool end_outer_allocation(void) {
  outer_call.size = 0;
  outer_call.callee = NULL;
  return !outer_call.inner_failed;
}

/* Bytes are throughput, so the usual allocation has a small class of its own. The other has an
 * origin, by which a reader tells what the C and C++ libraries keep. */
ALWAYS_INLINE bool is_usual(size_t size, const void *ptr) {
  return !UNLIKELY(!ptr || size >= 8192);
}

#define ORIGIN(event, caller) ctftrace_hook_origin(site_of_event_##event, caller)

/* Makes mmap, mmap2, mremap or munmap for syscall(), with the events of libc's functions. */
long traced_raw_mapping(long number, const long arguments[6], const void *caller);

/* A sampled heap */

ALWAYS_INLINE bool heap_is_sampled(void) {
  return !__atomic_load_n(&ctftrace_hook_heap.is_whole, __ATOMIC_RELAXED);
}

/* Returns heap_is_sampled(), which it may be the first to learn. */
bool sample_block(const char *call, size_t size, void *ptr, const void *caller);

/* Whether a new block is the sampler's business, and so has no event of its own. A failure has. */
ALWAYS_INLINE bool goes_to_sampler(const char *call, size_t size, void *ptr, const void *caller) {
  return heap_is_sampled() && ptr &&
         (heap_passes(&own()->heap.countdown, size) || sample_block(call, size, ptr, caller));
}

/* The id of the sample at an address, or 0. */
ALWAYS_INLINE uint64_t sample_at(const void *ptr) {
  return heap_is_sampled() && UNLIKELY(may_be_sample(ptr)) ? ctftrace_hook_sample_at(ptr) : 0;
}

void end_sample(void *ptr, uint64_t id);

ALWAYS_INLINE void sampler_sees_free(void *ptr) {
  if (UNLIKELY(may_be_sample(ptr)))
    end_sample(ptr, ctftrace_hook_sample_at(ptr));
}
