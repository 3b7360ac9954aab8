/* Finds symbols in the loaded objects, as the dynamic linker would.
 *
 * dlsym() cannot do this job. It allocates, so it would re-enter malloc or an allocator that is
 * starting; it takes the loader's lock, which a signal handler or a forked child may meet held;
 * and it clears the message that the program is about to fetch with dlerror(). */
#ifndef PRELOAD_SUPPORT_OBJECTS_H
#define PRELOAD_SUPPORT_OBJECTS_H

#include <link.h>
#include <stdbool.h>

const struct link_map *first_object(void); /* The executable. */
const struct link_map *own_object(void);

/* The default version of a function that `object` itself defines, or NULL. */
void *symbol_in(const struct link_map *object, const char *name);

/* The first definition after this library's among the objects that the program began with. */
void *symbol_after_ours(const char *name);

/* Whether calls go to a definition that comes before this library's. */
bool is_defined_before_ours(const char *name);

/* The object that the DT_NEEDED entry number `index` names, or NULL past the last. */
const struct link_map *needed_object(const struct link_map *object, unsigned index);

const char *base_name(const char *path);

#endif
