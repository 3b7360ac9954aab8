/* Finds the C++ runtime of a plugin, in a program that began without one. */
#pragma once

#include <stdint.h>

#define PLUGIN_BINDINGS 8

/* The last few answers for one symbol. All zeros at first. */
struct plugin_bindings {
  struct plugin_binding {
    uintptr_t
        checksum; /* Mixes the caller's object with `function`, so a torn pair never matches. */
    void *function;
  } known[PLUGIN_BINDINGS];
  unsigned count;
};

/* The function `name` that the code at `caller` would be bound to without this library. Each
 * plugin has its own scope, and may bring its own operator new. */
void *plugin_symbol(struct plugin_bindings *bindings, const char *name, const void *caller);
