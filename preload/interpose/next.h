/* Finds the function that a wrapper stands in front of. */
#pragma once

#include "common/elf/dynamic.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNLIKELY(test) __builtin_expect(!!(test), 0)

/* Declares a function that this file calls with NEXT(), which passes over our own wrapper. */
#define FORWARDED(type, symbol, parameters) \
  typedef type type_of_##symbol parameters; \
  static __attribute__((unused)) void *next_##symbol

#define NEXT(symbol) ((type_of_##symbol *)next_function(&next_##symbol, #symbol))

__attribute__((cold)) void *bind_next(void **next, const char *name);

ALWAYS_INLINE void *next_function(void **next, const char *name) {
  void *function = __atomic_load_n(next, __ATOMIC_RELAXED);
  return UNLIKELY(!function) ? bind_next(next, name) : function;
}

const struct link_map *own_object(void);

/* The first definition after this library's among the objects that the program began with. */
void *symbol_after_ours(const char *name);
