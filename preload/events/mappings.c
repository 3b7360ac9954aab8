/* libc_mem: mappings. Like a block, one is stamped after it is made and before it is released. */
#include <stdarg.h>
#include <string.h>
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

/* Another library's mmap() may call syscall(), which must then give no second event. */
static THREAD_LOCAL volatile bool is_in_wrapper;

#define PASSED_ON(call)          \
  ({                             \
    bool was_in = is_in_wrapper; \
    is_in_wrapper = true;        \
    __auto_type result = call;   \
    is_in_wrapper = was_in;      \
    result;                      \
  })

#define MMAP(symbol, offset_type)                                                         \
  WRAPPER(void *, symbol,                                                                 \
          (void *in_ptr, size_t size, int prot, int flags, int fd, offset_type offset)) { \
    void *ret = PASSED_ON(NEXT(symbol)(in_ptr, size, prot, flags, fd, offset));           \
    record_mmap(in_ptr, size, prot, flags, fd, offset, ret, CALLER);                      \
    return ret;                                                                           \
  }

MMAP(mmap, long)
MMAP(mmap64, off64_t)

static void record_mremap(struct mapping_origin origin, void *in_ptr, size_t in_size, size_t size,
                          int flags, void *ret, const void *caller) {
  if (ret != MAP_FAILED)
    ctftrace_hook_remapped(origin, in_ptr, flags & MREMAP_DONTUNMAP ? 0 : in_size, ret, size);
  RECORD_FOR(caller, mremap, in_ptr, in_size, size, flags, MAPPED);
}

WRAPPER(void *, mremap, (void *in_ptr, size_t in_size, size_t size, int flags, ...)) {
  va_list rest;
  va_start(rest, flags);
  void *target = flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;
  va_end(rest);
  struct mapping_origin origin = ctftrace_hook_remapping(in_ptr);
  void *ret = PASSED_ON(NEXT(mremap)(in_ptr, in_size, size, flags, target));
  record_mremap(origin, in_ptr, in_size, size, flags, ret, CALLER);
  return ret;
}

static struct mapping_origin before_munmap(void *ptr, size_t size, const void *caller) {
  RECORD_FOR(caller, munmap, ptr, size);
  return ctftrace_hook_remapping(ptr);
}

static int after_munmap(int ret, struct mapping_origin origin, void *ptr, size_t size,
                        const void *caller) {
  if (ret)
    RECORD_FOR(caller, munmap_failed, ptr, size, errno);
  else
    ctftrace_hook_remapped(origin, ptr, size, NULL, 0);
  return ret;
}

WRAPPER(int, munmap, (void *ptr, size_t size)) {
  struct mapping_origin origin = before_munmap(ptr, size, CALLER);
  return after_munmap(PASSED_ON(NEXT(munmap)(ptr, size)), origin, ptr, size, CALLER);
}

FORWARDED(long, syscall, (long, ...));

long traced_raw_mapping(long number, const long a[6], const void *caller) {
#define FORWARD NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5])
  if (is_in_wrapper)
    return FORWARD;
  if (number == SYS_munmap) {
    struct mapping_origin origin = before_munmap((void *)a[0], a[1], caller);
    return after_munmap((int)FORWARD, origin, (void *)a[0], a[1], caller);
  }
  if (number == SYS_mremap) {
    struct mapping_origin origin = ctftrace_hook_remapping((void *)a[0]);
    long ret = FORWARD;
    record_mremap(origin, (void *)a[0], a[1], a[2], (int)a[3], (void *)ret, caller);
    return ret;
  }
  long given[6];
  int64_t offset_unit = 1;
  memcpy(given, a, sizeof given);
#if defined(__i386__) || defined(__s390__)
  /* Here it takes the address of its arguments. */
  if (number == SYS_mmap && !is_readable((void *)a[0], sizeof given))
    return FORWARD;
  if (number == SYS_mmap)
    memcpy(given, (void *)a[0], sizeof given);
#endif
#ifdef SYS_mmap2
  offset_unit = number == SYS_mmap2 ? 4096 : 1;
#endif
  long ret = FORWARD;
  record_mmap((void *)given[0], given[1], (int)given[2], (int)given[3], (int)given[4],
              (int64_t)((unsigned long)given[5] * (uint64_t)offset_unit), (void *)ret, caller);
  return ret;
}
