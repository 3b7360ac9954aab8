/* What the wrappers of the allocator and of mmap tell the runtime, whether or not their events are
 * on. All of this is safe inside malloc and in a signal handler, and keeps errno. */
#pragma once

#include "common/format/heap_sampling.h"
#include "libctftrace/state/holdings.h"

/* The id of a short stack, for an event that is on and has no stack of its own; or 0. */
CTFTRACE_API uint32_t ctftrace_hook_origin(ctftrace_site *site, const void *caller);

/* For a new block at which the thread's countdown has stopped. Returns whether it is a sample, and
 * then sets `*id`, to 0 if there is no room to keep it. It may find that the heap `is_whole`. */
CTFTRACE_API bool ctftrace_hook_sample(const void *block, size_t size, const void *caller,
                                       uint64_t *id);
/* The id of the sample at an address, or 0. Ask before the allocator can give that out again. */
CTFTRACE_API uint64_t ctftrace_hook_sample_at(const void *block);
/* False if it had been freed already. */
CTFTRACE_API bool ctftrace_hook_sample_freed(const void *block, uint64_t id);

/* After mmap. With no `caller` it only replaces what lay there, as a file's mapping does. */
CTFTRACE_API void ctftrace_hook_mapped(const void *start, size_t size, const void *caller);
/* Before mremap or munmap, and with the result after one that worked. `old_size` is what it has
 * unmapped; for munmap, `size` is 0. */
CTFTRACE_API struct mapping_origin ctftrace_hook_remapping(const void *old);
CTFTRACE_API void ctftrace_hook_remapped(struct mapping_origin origin, const void *old,
                                         size_t old_size, const void *start, size_t size);
