/* libc_mem: mappings. Like a block, one is stamped after it is made and before it is released. */
#include <stdarg.h>
#include <sys/mman.h>

#include "common/base/kernel_numbers.h"
#include "preload/events/memory.h"

USE_EVENTS(LIBC_MEMORY_EVENTS)

#define MAPPED ret == MAP_FAILED ? NULL : ret, ERRNO_IF(ret == MAP_FAILED)

/* What the allocator maps is in the heap's figures already. */
static void record_mmap(void *in_ptr, size_t size, int prot, int flags, int fd, int64_t offset,
                        void *ret, const void *caller) {
  bool for_heap = flags & MAP_ANONYMOUS && is_allocator_code(caller);
  if (ret != MAP_FAILED)
    ctftrace_hook_mapped(ret, size, flags & MAP_ANONYMOUS && !for_heap ? caller : NULL);
  if (for_heap)
    RECORD_FOR(caller, mmap_for_heap, in_ptr, size, prot, flags, fd, offset, MAPPED, 1);
  else
    RECORD_FOR(caller, mmap, in_ptr, size, prot, flags, fd, offset, MAPPED);
}

#define MMAP(symbol, offset_type)                                                         \
  WRAPPER(void *, symbol,                                                                 \
          (void *in_ptr, size_t size, int prot, int flags, int fd, offset_type offset)) { \
    void *ret = NEXT(symbol)(in_ptr, size, prot, flags, fd, offset);                      \
    record_mmap(in_ptr, size, prot, flags, fd, offset, ret, CALLER);                      \
    return ret;                                                                           \
  }

MMAP(mmap, long)
MMAP(mmap64, off64_t)

WRAPPER(void *, mremap, (void *in_ptr, size_t in_size, size_t size, int flags, ...)) {
  va_list rest;
  va_start(rest, flags);
  void *target = flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;
  va_end(rest);
  struct mapping_origin origin = ctftrace_hook_remapping(in_ptr);
  void *ret = NEXT(mremap)(in_ptr, in_size, size, flags, target);
  if (ret != MAP_FAILED)
    ctftrace_hook_remapped(origin, in_ptr, flags & MREMAP_DONTUNMAP ? 0 : in_size, ret, size);
  RECORD(mremap, in_ptr, in_size, size, flags, MAPPED);
  return ret;
}

WRAPPER(int, munmap, (void *ptr, size_t size)) {
  ctftrace_hook_unmapping(ptr, size);
  RECORD(munmap, ptr, size);
  return NEXT(munmap)(ptr, size);
}
