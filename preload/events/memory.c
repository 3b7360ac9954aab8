/* libc_mem: the C allocator. A block is stamped after it is made and before it is
 * released, or another thread could seem to hold the same address at the same time. */
#include "preload/events/memory.h"

#include <sys/auxv.h>
#include <unistd.h>

USE_EVENTS(LIBC_MEMORY_EVENTS)

THREAD_LOCAL struct outer_call outer_call;

/* An object's code lies before its dynamic section. The bias of gVisor's vDSO lies after that. */
static bool holds_code(const struct link_map *object, const void *address) {
  return (uintptr_t)address >= object->l_addr && (uintptr_t)address < (uintptr_t)object->l_ld;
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

FORWARDED(void *, malloc, (size_t));

bool is_allocator_code(const void *caller) {
  const struct link_map *allocator = object_of_code(NEXT(malloc));
  return (allocator && holds_code(allocator, caller)) || is_inner_call(caller);
}

/* Whether an outer wrapper records this allocation. It may have been rounded up to `alignment`. */
ALWAYS_INLINE bool is_inner_allocation(size_t size, size_t alignment, const void *ptr) {
  if (!outer_call.size || (size ? size : 1) - outer_call.size >= alignment)
    return false;
  outer_call.size = 0;
  outer_call.inner_failed = !ptr;
  return ptr;
}

bool sample_block(const char *call, size_t size, void *ptr, const void *caller) {
  uint64_t id;
  if (ctftrace_hook_sample(ptr, size, caller, &id))
    RECORD_FOR(caller, sample, call, size, ptr, id);
  return heap_is_sampled();
}

void end_sample(void *ptr, uint64_t id) {
  if (id && ctftrace_hook_sample_freed(ptr, id))
    RECORD(free_sample, ptr, id);
}

/* The code of the C library and of the loader. Until that is known, all code may be. */
static struct code libc_code = {0, UINTPTR_MAX}, loader_code;

ALWAYS_INLINE bool is_small(size_t size, const void *ptr, const void *caller) {
  return is_usual(size, ptr) && !is_in(&libc_code, caller) && !is_in(&loader_code, caller);
}

struct code code_around(const void *address) {
  const struct link_map *object = address ? object_of_code(address) : NULL;
  return object ? (struct code){object->l_addr, (uintptr_t)object->l_ld - object->l_addr}
                : (struct code){0};
}

__attribute__((constructor)) static void find_library_code(void) {
  loader_code = code_around((void *)getauxval(AT_BASE));
  libc_code = code_around((void *)getauxval);
}

#define NOTED_CALL(statement) \
  do {                        \
    outer_call.callee = next; \
    statement;                \
    outer_call.callee = NULL; \
  } while (0)

/* Declares `ret` and makes the call. Returns from the wrapper if another one records it. */
#define ALLOCATE(...) ALLOCATE_FOR(CALLER, __VA_ARGS__)
#define ALLOCATE_FOR(caller, symbol, arguments, size, alignment, ptr) \
  type_of_##symbol *next = NEXT(symbol);                              \
  __typeof__(next arguments) ret;                                     \
  if (UNLIKELY((uintptr_t)outer_call.callee | outer_call.size)) {     \
    if (is_inner_call(caller))                                        \
      return next arguments;                                          \
    NOTED_CALL(ret = next arguments);                                 \
    if (is_inner_allocation(size, alignment, ptr))                    \
      return ret;                                                     \
  } else                                                              \
    NOTED_CALL(ret = next arguments)

static __attribute__((noinline)) void *traced_malloc(size_t size, const void *caller) {
  ALLOCATE_FOR(caller, malloc, (size), size, 1, ret);
  if (goes_to_sampler("malloc", size, ret, caller))
    return ret;
  if (is_small(size, ret, caller))
    RECORD_FOR(caller, malloc_small, size, ret);
  else
    RECORD_FOR(caller, malloc, size, ret, ret ? 0 : ENOMEM, ORIGIN(malloc, caller));
  return ret;
}

static __attribute__((noinline, cold)) void *malloc_failed(size_t size, const void *caller) {
  RECORD_FOR(caller, malloc, size, NULL, ENOMEM, ORIGIN(malloc, caller));
  return NULL;
}

/* malloc and free deal with a block that is no sample themselves, and so save few registers. Where
 * the heap is not sampled, the countdown is 0. */
EXPORTED(void *, malloc, (size_t size)) {
  type_of_malloc *next = __atomic_load_n(&next_malloc, __ATOMIC_RELAXED);
  if (size >= own()->heap.countdown || !next || (uintptr_t)outer_call.callee | outer_call.size ||
      !heap_passes(&own()->heap.countdown, size))
    return traced_malloc(size, CALLER);
  void *ret;
  NOTED_CALL(ret = next(size));
  return ret ? ret : malloc_failed(size, CALLER);
}

FORWARDED(void, free, (void *));

static __attribute__((noinline)) void traced_free(void *ptr, const void *caller) {
  if (is_inner_call(caller))
    return NEXT(free)(ptr);
  if (UNLIKELY(outer_call.freed) && outer_call.freed == ptr)
    outer_call.freed = NULL;
  else
    RECORD_FOR(caller, free, ptr);
  type_of_free *next = NEXT(free);
  NOTED_CALL(next(ptr));
}

static __attribute__((noinline)) void free_what_may_be_sample(void *ptr) {
  sampler_sees_free(ptr);
  NEXT(free)(ptr);
}

EXPORTED(void, free, (void *ptr)) {
  if (!heap_is_sampled())
    return traced_free(ptr, CALLER);
  type_of_free *next = __atomic_load_n(&next_free, __ATOMIC_RELAXED);
  return UNLIKELY(may_be_sample(ptr) || !next) ? free_what_may_be_sample(ptr) : next(ptr);
}

WRAPPER(void *, calloc, (size_t nmemb, size_t size)) {
  ALLOCATE(calloc, (nmemb, size), size, 0, ret);
  if (goes_to_sampler("calloc", nmemb * size, ret, CALLER))
    return ret;
  if (is_small(nmemb | size, ret, CALLER))
    RECORD(calloc_small, nmemb, size, ret);
  else
    RECORD(calloc, nmemb, size, ret, ret ? 0 : ENOMEM, ORIGIN(calloc, CALLER));
  return ret;
}

/* To the sampler, a block that is resized is freed and allocated anew. `old` is sample_at(in_ptr)
 * from before the call. */
ALWAYS_INLINE bool resize_goes_to_sampler(const char *call, void *in_ptr, uint64_t old, size_t size,
                                          void *ptr, bool failed) {
  if (UNLIKELY(old) && !failed)
    end_sample(in_ptr, old);
  return ptr ? goes_to_sampler(call, size, ptr, CALLER) : !failed && heap_is_sampled();
}

WRAPPER(void *, realloc, (void *in_ptr, size_t size)) {
  uint64_t old = sample_at(in_ptr);
  ALLOCATE(realloc, (in_ptr, size), size, 1, ret);
  if (resize_goes_to_sampler("realloc", in_ptr, old, size, ret, !ret && size))
    return ret;
  if (is_small(size, ret, CALLER))
    RECORD(realloc_small, in_ptr, size, ret);
  else
    RECORD(realloc, in_ptr, size, ret, ret || !size ? 0 : ENOMEM, ORIGIN(realloc, CALLER));
  return ret;
}

WRAPPER(void *, reallocarray, (void *in_ptr, size_t nmemb, size_t size)) {
  type_of_reallocarray *next = NEXT(reallocarray);
  if (is_inner_call(CALLER))
    return next(in_ptr, nmemb, size);
  uint64_t old = sample_at(in_ptr);
  begin_outer_allocation(nmemb * size);
  outer_call.callee = next;
  void *ptr = next(in_ptr, nmemb, size);
  bool failed = !ptr && nmemb && size;
  if (end_outer_allocation() &&
      !resize_goes_to_sampler("reallocarray", in_ptr, old, nmemb * size, ptr, failed))
    RECORD(reallocarray, in_ptr, nmemb, size, ptr, ERRNO_IF(failed));
  return ptr;
}

WRAPPER(int, posix_memalign, (void **block, size_t alignment, size_t size)) {
  ALLOCATE(posix_memalign, (block, alignment, size), size, alignment, ret ? NULL : *block);
  if (!goes_to_sampler("posix_memalign", size, ret ? NULL : *block, CALLER))
    RECORD(posix_memalign, alignment, size, ret ? NULL : *block, ret);
  return ret;
}

#define ALIGNED(symbol, list, alignment_of)                      \
  WRAPPER(void *, symbol, (PARAMETERS list)) {                   \
    ALLOCATE(symbol, (ARGUMENTS list), size, alignment_of, ret); \
    if (!goes_to_sampler(#symbol, size, ret, CALLER))            \
      RECORD(symbol, alignment_of, size, ret, ERRNO_IF(!ret));   \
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
