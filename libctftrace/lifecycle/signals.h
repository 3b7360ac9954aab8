/* The flight recorder's signal handlers, which share each signal with the program's own. */
#ifndef LIBCTFTRACE_RUNTIME_SIGNALS_H
#define LIBCTFTRACE_RUNTIME_SIGNALS_H

#include "libctftrace/session/settings.h"

/* Both are called muted. In stream mode nothing is installed. */
void signals_install(const struct settings *settings);
void signals_remove(void);

/* A stack for the crash handler, so that it runs after a stack overflow too. */
void signal_stack_provide(void);
void signal_stack_release(void);

#endif
