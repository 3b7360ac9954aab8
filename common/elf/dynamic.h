/* Reads the dynamic sections of loaded objects, and finds symbols as the dynamic linker would.
 *
 * dlsym() cannot do this job. It allocates, so it would re-enter malloc or an allocator that is
 * starting; it takes the loader's lock, which a signal handler or a forked child may meet held;
 * and it clears the message that the program is about to fetch with dlerror().
 *
 * The objects must stay loaded meanwhile; objects.h is for those that may not. */
#pragma once

#include <link.h>
#include <stdint.h>

/* The executable, from which l_next leads to the others. */
static inline const struct link_map *first_object(void) {
  return _r_debug.r_map;
}

/* The value of a tag, and the table that a tag points at; 0 where the object has no such tag. */
uintptr_t dynamic_value(const struct link_map *object, long tag);
const void *dynamic_table(const struct link_map *object, long tag);

/* The default version of a function that `object` itself defines, or NULL. A name such as
 * "glob@GLIBC_2.2.5" asks for that version. */
void *symbol_in(const struct link_map *object, const char *name);

/* The first such definition from `object` on, up to but not in `end`, which may be NULL. */
void *symbol_from(const struct link_map *object, const struct link_map *end, const char *name);

/* The object that the DT_NEEDED entry number `index` names, or NULL past the last. */
const struct link_map *needed_object(const struct link_map *object, unsigned index);

const char *base_name(const char *path);
