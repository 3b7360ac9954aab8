/* While the kernel has our signal stack in place of the program's (state/signal_stack.h), it starts
 * the program's SA_ONSTACK handlers on ours too. So each is installed behind a relay, which moves
 * the signal frame to where the kernel would have put it, and jumps to the handler. A relay changes
 * no mask and keeps no state, so a handler may be left in any way. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include <ctftrace/inline.h>

#if defined(__x86_64__) && defined(__LP64__)
#define HAS_RELAYS 1
#else
#define HAS_RELAYS 0
#endif

/* For the handlers that are in force, and all to come. Needs the process lock. */
void relays_start(void);
/* What to install for a handler with these flags: its relay, or else itself. */
void *relay_for(void *handler, unsigned long flags);

/* For the preload library too, on the terms of lifecycle/hooks.h. */

/* The handler behind a relay. Any other value is returned as it is. */
CTFTRACE_API void *ctftrace_hook_behind_relay(void *handler);
/* Makes a call of sigaction() with `real`, errno included. The caller sees no relay. */
typedef int sigaction_function(int signal, const struct sigaction *action, struct sigaction *old);
CTFTRACE_API int ctftrace_hook_relayed_sigaction(sigaction_function *real, int signal,
                                                 const struct sigaction *action,
                                                 struct sigaction *old);
/* Whether the thread runs on the program's signal stack without the kernel's knowledge. A fortified
 * longjmp asks the kernel, and would take a jump from there for a corrupt one. */
CTFTRACE_API bool ctftrace_hook_is_relayed(void);
