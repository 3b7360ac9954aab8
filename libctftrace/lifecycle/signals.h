/* The flight recorder's signal handlers, which share each signal with the program's own. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include <ctftrace/inline.h>

/* In stream mode nothing is installed. */
void signals_install(void);
void signals_remove(void);
bool signals_handle_faults(void);

/* For the preload library, on the terms of hooks.h. */

/* Takes a sigaction() call for a signal that the flight recorder handles, so that the program
 * sees only its own handlers. Returns false where the caller should go on to libc. */
CTFTRACE_API bool ctftrace_hook_sigaction(int signal, const struct sigaction *action,
                                          struct sigaction *old);
/* Around the start of a new program, which inherits the signals that the program ignores, but only
 * where no handler of ours stands in for that. */
CTFTRACE_API void ctftrace_hook_show_ignored(bool shown);
