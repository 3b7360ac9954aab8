/* Finds a needed library as the dynamic loader would, but without running anything. */
#pragma once

#include <stdbool.h>

/* An object that needs libraries. The two lists of folders may be NULL. */
struct dependent {
  const char *folder; /* What $ORIGIN stands for. */
  const char *rpath, *runpath;
  const struct dependent *loader; /* The object that needed this one. */
};

/* Offers each place where `name` may be, in the loader's order, until `take` returns true. */
bool library_search(const struct dependent *dependent, const char *name,
                    bool (*take)(const char *path, void *context), void *context);
