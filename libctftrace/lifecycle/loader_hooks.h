/* What the preload library's libc_dl family asks of the runtime, on the terms of hooks.h. */
#pragma once

#include <stdbool.h>

#include <ctftrace/inline.h>

#include "libctftrace/stacks/modules.h"

/* Takes one load or unload that the runtime has seen since the process began, unloads first. */
CTFTRACE_API bool ctftrace_hook_module_change(struct module_change *change);

/* Records the objects that have been loaded since the last call. */
CTFTRACE_API void ctftrace_hook_modules_changed(void);

/* The same for the constructor at `address`: cheap where its object is
 * already known. */
CTFTRACE_API void ctftrace_hook_module_starts(const void *address);

/* Calls the real dlopen or dlmopen from libctftrace, which adds no search path of its own, and
 * says whether that finds what a call from `caller` would. `name_space` is NULL for dlopen. */
CTFTRACE_API bool ctftrace_hook_can_load_for(const void *caller, const char *name);
CTFTRACE_API void *ctftrace_hook_load(void *function, const Lmid_t *name_space, const char *name,
                                      int flags);
