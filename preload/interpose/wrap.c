/* Binds each wrapper to the function that it stands in front of, on its first call. */
#include "preload/interpose/wrap.h"

#include "preload/interpose/objects.h"

const char ctftrace_preloaded = 1;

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
