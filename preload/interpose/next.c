/* Binds each wrapper on its first call. */
#include "preload/interpose/next.h"

#include <errno.h>
#include <stddef.h>

const struct link_map *own_object(void) {
  const struct link_map *object = first_object();
  while (object && object->l_ld != _DYNAMIC)
    object = object->l_next;
  return object;
}

/* The objects that the program began with are never unloaded, so they need no lock. dlopen()
 * allocates before it adds an object, so the first look-up comes before any addition. */
static const struct link_map *last_initial_object(void) {
  static const struct link_map *known;
  const struct link_map *last = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (!last) {
    for (last = first_object(); last->l_next;)
      last = last->l_next;
    __atomic_store_n(&known, last, __ATOMIC_RELAXED);
  }
  return last;
}

void *symbol_after_ours(const char *name) {
  const struct link_map *last = last_initial_object(), *own = own_object();
  if (!own || own == last)
    return NULL;
  void *found = symbol_from(own->l_next, last, name);
  return found ? found : symbol_in(last, name);
}

/* Stands in for a function that this libc is too old to have. */
static long absent(void) {
  errno = ENOSYS;
  return -1;
}

void *bind_next(void **next, const char *name) {
  void *function = symbol_after_ours(name);
  /* Where this library was linked or opened rather than preloaded, libc may come before it. */
  for (const struct link_map *at = own_object(); !function && at && (at = at->l_prev);)
    function = symbol_in(at, name);
  if (!function)
    function = (void *)absent;
  __atomic_store_n(next, function, __ATOMIC_RELAXED);
  return function;
}
