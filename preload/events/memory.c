/* libc_mem: the C allocator and mappings. A block is stamped after it is made and before it is
 * released, or another thread could seem to hold the same address at the same time. */
#include "preload/events/memory.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

USE_EVENTS(LIBC_MEMORY_EVENTS)

THREAD_LOCAL struct outer_call outer_call;

/* An object's code lies before its dynamic section. */
static bool holds_code(const struct link_map *object, const void *address) {
  return (uintptr_t)address - object->l_addr < (uintptr_t)object->l_ld - object->l_addr;
}

const struct link_map *object_of_code(const void *address) {
  const struct link_map *object = first_object();
  while (object && !holds_code(object, address))
    object = object->l_next;
  return object;
}

/* After a tail call, the caller is the outer wrapper. */
bool is_allocator_call(const void *caller) {
  const struct link_map *allocator = object_of_code(outer_call.callee);
  return allocator && (holds_code(allocator, caller) || holds_code(own_object(), caller)) &&
         !symbol_in(allocator, "gnu_get_libc_version");
}

/* Whether an outer wrapper records this allocation. It may have been rounded up to `alignment`. */
ALWAYS_INLINE bool is_inner_allocation(size_t size, size_t alignment, const void *ptr) {
  if (!outer_call.size || (size ? size : 1) - outer_call.size >= alignment)
    return false;
  outer_call.size = 0;
  outer_call.inner_failed = !ptr;
  return ptr;
}

#define NOTED_CALL(statement) \
  do {                        \
    outer_call.callee = next; \
    statement;                \
    outer_call.callee = NULL; \
  } while (0)

/* Declares `ret` and makes the call. Returns from the wrapper if another one records it. */
#define ALLOCATE(symbol, arguments, size, alignment, ptr)         \
  type_of_##symbol *next = NEXT(symbol);                          \
  __typeof__(next arguments) ret;                                 \
  if (UNLIKELY((uintptr_t)outer_call.callee | outer_call.size)) { \
    if (is_inner_call(CALLER))                                    \
      return next arguments;                                      \
    NOTED_CALL(ret = next arguments);                             \
    if (is_inner_allocation(size, alignment, ptr))                \
      return ret;                                                 \
  } else                                                          \
    NOTED_CALL(ret = next arguments)

WRAPPER(void *, malloc, (size_t size)) {
  ALLOCATE(malloc, (size), size, 1, ret);
  if (is_usual(size, ret))
    RECORD(malloc_small, size, ret);
  else
    RECORD(malloc, size, ret, ret ? 0 : ENOMEM);
  return ret;
}

WRAPPER(void, free, (void *ptr)) {
  if (is_inner_call(CALLER))
    return NEXT(free)(ptr);
  if (UNLIKELY(outer_call.freed) && outer_call.freed == ptr)
    outer_call.freed = NULL;
  else
    RECORD(free, ptr);
  type_of_free *next = NEXT(free);
  NOTED_CALL(next(ptr));
}

WRAPPER(void *, calloc, (size_t nmemb, size_t size)) {
  ALLOCATE(calloc, (nmemb, size), size, 0, ret);
  if (is_usual(nmemb | size, ret))
    RECORD(calloc_small, nmemb, size, ret);
  else
    RECORD(calloc, nmemb, size, ret, ret ? 0 : ENOMEM);
  return ret;
}

WRAPPER(void *, realloc, (void *in_ptr, size_t size)) {
  ALLOCATE(realloc, (in_ptr, size), size, 1, ret);
  if (is_usual(size, ret))
    RECORD(realloc_small, in_ptr, size, ret);
  else
    RECORD(realloc, in_ptr, size, ret, ret || !size ? 0 : ENOMEM);
  return ret;
}

WRAPPER(void *, reallocarray, (void *in_ptr, size_t nmemb, size_t size)) {
  type_of_reallocarray *next = NEXT(reallocarray);
  if (is_inner_call(CALLER))
    return next(in_ptr, nmemb, size);
  begin_outer_allocation(nmemb * size);
  outer_call.callee = next;
  void *ptr = next(in_ptr, nmemb, size);
  if (end_outer_allocation())
    RECORD(reallocarray, in_ptr, nmemb, size, ptr, ERRNO_IF(!ptr && nmemb && size));
  return ptr;
}

WRAPPER(int, posix_memalign, (void **block, size_t alignment, size_t size)) {
  ALLOCATE(posix_memalign, (block, alignment, size), size, alignment, ret ? NULL : *block);
  RECORD(posix_memalign, alignment, size, ret ? NULL : *block, ret);
  return ret;
}

#define ALIGNED(symbol, list, alignment_of)                      \
  WRAPPER(void *, symbol, (PARAMETERS list)) {                   \
    ALLOCATE(symbol, (ARGUMENTS list), size, alignment_of, ret); \
    RECORD(symbol, alignment_of, size, ret, ERRNO_IF(!ret));     \
    return ret;                                                  \
  }

ALIGNED(aligned_alloc, ((size_t, alignment), (size_t, size)), alignment)
ALIGNED(memalign, ((size_t, alignment), (size_t, size)), alignment)
ALIGNED(valloc, ((size_t, size)), getpagesize())
ALIGNED(pvalloc, ((size_t, size)), getpagesize())

/* The executable, or a library that was preloaded before this one, may take the calls away. */
__attribute__((constructor)) static void record_other_allocator(void) {
  void *function = symbol_from(first_object(), own_object(), "malloc");
  if (function)
    RECORD(other_allocator, function);
}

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
