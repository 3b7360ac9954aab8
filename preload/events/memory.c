/* libc_mem: the C allocator and mappings. A block is stamped after it is made and before it is
 * released, or another thread could seem to hold the same address at the same time. */
#include "preload/events/memory.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

USE_EVENTS(LIBC_MEMORY_EVENTS)

THREAD_LOCAL struct outer_call outer_call;

WRAPPER(void *, malloc, (size_t size)) {
  void *ptr = NEXT(malloc)(size);
  if (is_inner_allocation(size, 1, ptr))
    return ptr;
  if (is_usual(size, ptr))
    RECORD(malloc_small, size, ptr);
  else
    RECORD(malloc, size, ptr, MEMORY_ERROR);
  return ptr;
}

WRAPPER(void, free, (void *ptr)) {
  if (!is_inner_release(ptr))
    RECORD(free, ptr);
  NEXT(free)(ptr);
}

WRAPPER(void *, calloc, (size_t nmemb, size_t size)) {
  void *ptr = NEXT(calloc)(nmemb, size);
  if (is_usual(nmemb | size, ptr))
    RECORD(calloc_small, nmemb, size, ptr);
  else
    RECORD(calloc, nmemb, size, ptr, MEMORY_ERROR);
  return ptr;
}

WRAPPER(void *, realloc, (void *in_ptr, size_t size)) {
  void *ptr = NEXT(realloc)(in_ptr, size);
  if (is_inner_allocation(size, 1, ptr))
    return ptr;
  if (is_usual(size, ptr))
    RECORD(realloc_small, in_ptr, size, ptr);
  else
    RECORD(realloc, in_ptr, size, ptr, ptr || !size ? 0 : ENOMEM);
  return ptr;
}

WRAPPER(void *, reallocarray, (void *in_ptr, size_t nmemb, size_t size)) {
  begin_outer_allocation(nmemb * size);
  void *ptr = NEXT(reallocarray)(in_ptr, nmemb, size);
  if (end_outer_allocation())
    RECORD(reallocarray, in_ptr, nmemb, size, ptr, ERRNO_IF(!ptr && nmemb && size));
  return ptr;
}

#define RECORD_ALIGNED(event, alignment_of, error_of) \
  if (!is_inner_allocation(size, alignment_of, ptr))  \
  RECORD(event, alignment_of, size, ptr, error_of)

WRAPPER(int, posix_memalign, (void **block, size_t alignment, size_t size)) {
  int error = NEXT(posix_memalign)(block, alignment, size);
  void *ptr = error ? NULL : *block;
  RECORD_ALIGNED(posix_memalign, alignment, error);
  return error;
}

#define ALIGNED(symbol, list, alignment_of)               \
  WRAPPER(void *, symbol, (PARAMETERS list)) {            \
    void *ptr = NEXT(symbol)(ARGUMENTS list);             \
    RECORD_ALIGNED(symbol, alignment_of, ERRNO_IF(!ptr)); \
    return ptr;                                           \
  }

ALIGNED(aligned_alloc, ((size_t, alignment), (size_t, size)), alignment)
ALIGNED(memalign, ((size_t, alignment), (size_t, size)), alignment)
ALIGNED(valloc, ((size_t, size)), getpagesize())
ALIGNED(pvalloc, ((size_t, size)), getpagesize())

#define MAPPED ret == MAP_FAILED ? NULL : ret, ERRNO_IF(ret == MAP_FAILED)

#define MMAP(symbol, offset_type)                                                         \
  WRAPPER(void *, symbol,                                                                 \
          (void *in_ptr, size_t size, int prot, int flags, int fd, offset_type offset)) { \
    void *ret = NEXT(symbol)(in_ptr, size, prot, flags, fd, offset);                      \
    RECORD(mmap, in_ptr, size, prot, flags, fd, offset, MAPPED);                          \
    return ret;                                                                           \
  }

MMAP(mmap, long)
MMAP(mmap64, off64_t)

WRAPPER(void *, mremap, (void *in_ptr, size_t in_size, size_t size, int flags, ...)) {
  va_list rest;
  va_start(rest, flags);
  void *target = flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;
  va_end(rest);
  void *ret = NEXT(mremap)(in_ptr, in_size, size, flags, target);
  RECORD(mremap, in_ptr, in_size, size, flags, MAPPED);
  return ret;
}

WRAPPER(int, munmap, (void *ptr, size_t size)) {
  RECORD(munmap, ptr, size);
  return NEXT(munmap)(ptr, size);
}
