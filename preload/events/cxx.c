/* libc_mem: C++ new and delete, so that a block belongs to their caller. Each form goes on to the
 * same form, since a program may replace some of them and rely on the rest to call those. */
#include "preload/events/memory.h"

#include <unwind.h>

#include "preload/interpose/plugins.h"

USE_EVENTS(LIBC_MEMORY_EVENTS)

/* size_t in a mangled name. */
#if __SIZEOF_SIZE_T__ == 8
#define SIZE_T "m"
#else
#define SIZE_T "j"
#endif
#define ALIGN_T "St11align_val_t"
#define NOTHROW_T "RKSt9nothrow_t"

struct cxx_operator {
  void *next;         /* Set where the program began with a C++ runtime. */
  void *of_allocator; /* The same, unless it is the C++ library's own. */
  bool looked_up;
  struct plugin_bindings plugins;
};

/* The program has its own operator new. The forms that it left alone end up there, and whatever
 * that asks of malloc is the allocation. */
static bool replaced;

/* The code of the C++ library, where the program began with one. */
static struct code library_code;

#define OF_CXX_LIBRARY "__cxa_allocate_exception"

static __attribute__((noinline)) void *find_operator(struct cxx_operator *form, const char *name,
                                                     const void *caller) {
  if (!__atomic_load_n(&form->looked_up, __ATOMIC_ACQUIRE)) {
    bool before_ours = symbol_from(first_object(), own_object(), "_Znw" SIZE_T);
    __atomic_store_n(&replaced, before_ours, __ATOMIC_RELAXED);
    if (!library_code.size)
      library_code = code_around(symbol_after_ours(OF_CXX_LIBRARY));
    void *found = symbol_after_ours(name);
    const struct link_map *object = found ? object_of_code(found) : NULL;
    if (object && !symbol_in(object, OF_CXX_LIBRARY))
      __atomic_store_n(&form->of_allocator, found, __ATOMIC_RELAXED);
    __atomic_store_n(&form->next, found, __ATOMIC_RELEASE);
    __atomic_store_n(&form->looked_up, true, __ATOMIC_RELEASE);
  }
  void *next = __atomic_load_n(&form->next, __ATOMIC_RELAXED);
  return next ? next : plugin_symbol(&form->plugins, name, caller);
}

ALWAYS_INLINE void *next_operator(struct cxx_operator *form, const char *name) {
  void *next = __atomic_load_n(&form->next, __ATOMIC_ACQUIRE);
  return UNLIKELY(!next) ? find_operator(form, name, CALLER) : next;
}

/* The C++ library allocates for the program all the time, as for strings. What it keeps, such as
 * the facets of a locale, is large or comes from a place that seldom runs. A race only miscounts.
 */
static bool is_rare_place(const void *caller) {
  enum { BITS = 10, PROBES = 16, OFTEN = 63 };
  static uint32_t places[1 << BITS]; /* An offset in its code, and then a count. */
  uint32_t place = (uint32_t)((uintptr_t)caller - library_code.start) * (OFTEN + 1);
  uint32_t first = place * 2654435761U >> (32 - BITS);
  for (uint32_t i = first; i < first + PROBES; i++) {
    uint32_t *slot = &places[i % (1 << BITS)], seen = __atomic_load_n(slot, __ATOMIC_RELAXED);
    if (seen == place + OFTEN)
      return false;
    if (!seen || seen - place < OFTEN) {
      __atomic_store_n(slot, (seen ?: place) + 1, __ATOMIC_RELAXED);
      return true;
    }
  }
  return false;
}

/* One copy of each serializer serves all the forms. */
static __attribute__((noinline)) void record_new(size_t size, void *ptr, const void *caller) {
  if (is_usual(size, ptr) && !(is_in(&library_code, caller) && is_rare_place(caller)))
    RECORD_FOR(caller, new_small, size, ptr);
  else
    RECORD_FOR(caller, new, size, ptr, ptr ? 0 : ENOMEM, ORIGIN(new, caller));
}

static __attribute__((noinline)) void record_delete(void *ptr, const void *caller) {
  RECORD_FOR(caller, delete, ptr);
}

#if HAS_PERSONALITIES
__attribute__((used, visibility("hidden"))) _Unwind_Reason_Code new_threw(int version,
                                                                          _Unwind_Action actions);
_Unwind_Reason_Code new_threw(int version, _Unwind_Action actions) {
  (void)version;
  size_t size = outer_call.size; /* It is 0 if an inner wrapper has recorded the failure. */
  if (size && (actions & _UA_SEARCH_PHASE)) {
    end_outer_allocation();
    outer_call.inner_failed = true;
    record_new(size, NULL, outer_call.caller);
  }
  return _URC_CONTINUE_UNWIND;
}
#endif

#define OF_ALLOCATOR(function) __atomic_load_n(&form_##function.of_allocator, __ATOMIC_RELAXED)

#define OPERATOR(type, function, name, list)                 \
  CTFTRACE_API type function(PARAMETERS list) __asm__(name); \
  static struct cxx_operator form_##function;                \
  type function(PARAMETERS list)

/* One form may call another, as new[] calls new: only the outermost is recorded. The sampler
 * takes the malloc within the C++ library's own forms. */
#define NEW(function, name, list)                                                            \
  OPERATOR(void *, function, name, list) {                                                   \
    __typeof__(function) *next = next_operator(&form_##function, name);                      \
    WHEN_UNWOUND(new_threw);                                                                 \
    if (replaced || (heap_is_sampled() && !OF_ALLOCATOR(function)) || is_inner_call(CALLER)) \
      return next(ARGUMENTS list);                                                           \
    outer_call.callee = OF_ALLOCATOR(function);                                              \
    if (outer_call.size == (size ? size : 1))                                                \
      return next(ARGUMENTS list);                                                           \
    begin_outer_allocation(size);                                                            \
    outer_call.caller = CALLER;                                                              \
    void *ptr = next(ARGUMENTS list);                                                        \
    if (end_outer_allocation() && !goes_to_sampler("new", size, ptr, CALLER))                \
      record_new(size, ptr, CALLER);                                                         \
    return ptr;                                                                              \
  }

#define DELETE(function, name, list)                                    \
  OPERATOR(void, function, name, list) {                                \
    __typeof__(function) *next = next_operator(&form_##function, name); \
    if (heap_is_sampled())                                              \
      sampler_sees_free(ptr);                                           \
    if (heap_is_sampled() || replaced || is_inner_call(CALLER))         \
      return next(ARGUMENTS list);                                      \
    if (ptr && outer_call.freed != ptr)                                 \
      record_delete(ptr, CALLER);                                       \
    outer_call.freed = ptr;                                             \
    outer_call.callee = OF_ALLOCATOR(function);                         \
    next(ARGUMENTS list);                                               \
    outer_call.callee = outer_call.freed = NULL;                        \
  }

#define WITH_SIZE (size_t, size)
#define WITH_PTR (void *, ptr)
#define WITH_ALIGN (size_t, alignment)
#define WITH_NOTHROW (const void *, nothrow)

#define NEW_FORMS(function, prefix)                                           \
  NEW(function, prefix SIZE_T, (WITH_SIZE))                                   \
  NEW(function##_nothrow, prefix SIZE_T NOTHROW_T, (WITH_SIZE, WITH_NOTHROW)) \
  NEW(function##_aligned, prefix SIZE_T ALIGN_T, (WITH_SIZE, WITH_ALIGN))     \
  NEW(function##_aligned_nothrow, prefix SIZE_T ALIGN_T NOTHROW_T,            \
      (WITH_SIZE, WITH_ALIGN, WITH_NOTHROW))

#define DELETE_FORMS(function, prefix)                                                       \
  DELETE(function, prefix, (WITH_PTR))                                                       \
  DELETE(function##_sized, prefix SIZE_T, (WITH_PTR, WITH_SIZE))                             \
  DELETE(function##_nothrow, prefix NOTHROW_T, (WITH_PTR, WITH_NOTHROW))                     \
  DELETE(function##_aligned, prefix ALIGN_T, (WITH_PTR, WITH_ALIGN))                         \
  DELETE(function##_sized_aligned, prefix SIZE_T ALIGN_T, (WITH_PTR, WITH_SIZE, WITH_ALIGN)) \
  DELETE(function##_aligned_nothrow, prefix ALIGN_T NOTHROW_T, (WITH_PTR, WITH_ALIGN, WITH_NOTHROW))

NEW_FORMS(new_object, "_Znw")
NEW_FORMS(new_array, "_Zna")
DELETE_FORMS(delete_object, "_ZdlPv")
DELETE_FORMS(delete_array, "_ZdaPv")
