/* Follows the dynamic linker's rule for objects that dlopen() brought in: a symbol is looked up in
 * the object that was opened, and then in what that needs. */
#include "preload/interpose/plugins.h"

#include <dlfcn.h>
#include <stddef.h>

#include "common/base/sys.h"
#include "common/elf/objects.h"
#include "preload/interpose/next.h"

#define MAX_DEPTH 4

struct lookup {
  const char *name;
  const struct link_map *caller;
  void *found;
};

static long first_pid;

__attribute__((constructor)) static void note_pid(void) {
  first_pid = sys_call(SYS_getpid);
}

static bool needs(const struct link_map *object, const struct link_map *wanted) {
  const struct link_map *needed;
  for (unsigned i = 0; (needed = needed_object(object, i)); i++)
    if (needed == wanted)
      return true;
  return false;
}

/* Objects are listed in the order of loading, so an earlier one that needs this one loaded it. */
static const struct link_map *opened_object(const struct link_map *object) {
  for (const struct link_map *earlier = object->l_prev; earlier; earlier = earlier->l_prev)
    if (needs(earlier, object))
      object = earlier;
  return object;
}

static void *symbol_at_depth(const struct link_map *object, const char *name, unsigned depth) {
  if (!depth)
    return object == own_object() ? NULL : symbol_in(object, name);
  const struct link_map *needed;
  void *found = NULL;
  for (unsigned i = 0; !found && (needed = needed_object(object, i)); i++)
    found = symbol_at_depth(needed, name, depth - 1);
  return found;
}

/* Runs inside dl_iterate_phdr(), whose lock keeps the list still. */
static int search(struct dl_phdr_info *info, size_t size, void *context) {
  (void)info, (void)size;
  struct lookup *lookup = context;
  const struct link_map *opened = lookup->caller ? opened_object(lookup->caller) : NULL;
  for (unsigned depth = 0; opened && depth <= MAX_DEPTH && !lookup->found; depth++)
    lookup->found = symbol_at_depth(opened, lookup->name, depth);
  /* A tail call, generated code, or a plugin that leans on one opened with RTLD_GLOBAL. */
  if (!lookup->found && own_object())
    lookup->found = symbol_from(own_object()->l_next, NULL, lookup->name);
  return 1;
}

/* Tells the object at an address from another that was there before. */
static uintptr_t identify(const void *address, const struct link_map **object) {
#if HAVE_FIND_OBJECT
  struct dl_find_object found;
  if (_dl_find_object((void *)address, &found))
    return 0;
  *object = found.dlfo_link_map;
  return ((uintptr_t)found.dlfo_link_map * 31 + (uintptr_t)found.dlfo_map_end) * 31 +
         (uintptr_t)found.dlfo_eh_frame;
#else /* Before glibc 2.35. */
  Dl_info found;
  if (!dladdr1(address, &found, (void **)object, RTLD_DL_LINKMAP))
    return 0;
  return (uintptr_t)*object * 31 + (uintptr_t)(*object)->l_ld;
#endif
}

static uintptr_t checksum_of(uintptr_t caller, const void *function) {
  const struct link_map *definer;
  return (caller * 31 + identify(function, &definer)) * 31 + (uintptr_t)function;
}

void *plugin_symbol(struct plugin_bindings *bindings, const char *name, const void *caller) {
  struct lookup lookup = {.name = name};
  uintptr_t identity = identify(caller, &lookup.caller);
  for (unsigned i = 0; i < PLUGIN_BINDINGS; i++) {
    void *function = __atomic_load_n(&bindings->known[i].function, __ATOMIC_RELAXED);
    if (function && __atomic_load_n(&bindings->known[i].checksum, __ATOMIC_RELAXED) ==
                        checksum_of(identity, function))
      return function;
  }
  /* A forked child may have inherited the lock held, and has far fewer threads to fear. */
  if (sys_call(SYS_getpid) == first_pid)
    dl_iterate_phdr(search, &lookup);
  else
    search(NULL, 0, &lookup);
  unsigned oldest = __atomic_fetch_add(&bindings->count, 1, __ATOMIC_RELAXED) % PLUGIN_BINDINGS;
  struct plugin_binding *binding = &bindings->known[oldest];
  __atomic_store_n(&binding->function, lookup.found, __ATOMIC_RELAXED);
  __atomic_store_n(&binding->checksum, checksum_of(identity, lookup.found), __ATOMIC_RELAXED);
  return lookup.found;
}
