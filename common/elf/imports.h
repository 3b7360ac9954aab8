/* Points the functions that one library imports at others. */
#pragma once

#include <stdbool.h>

#include "common/elf/objects.h"

struct import {
  const char *name; /* NULL ends a list. */
  void *function;
};

/* Returns false where the library's tables cannot be written. */
bool imports_replace(const struct object *library, const struct import *imports);
/* Also true where the tables cannot be read. */
bool imports_include(const struct object *library, const char *name);
