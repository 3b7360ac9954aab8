/* Samples each thread's stack by its own CPU clock, and counts the CPU time that it misses.
 * Until sampling is first asked for, none of this makes a system call. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include <ctftrace/inline.h>

struct sock_filter;

/* At the start of a recording, and after its end. `when_armed` runs, under the process lock, when
 * the process gets its first timer. */
void sampler_start(void (*when_armed)(void));
void sampler_stop(void);
/* Before the process exits or execs: writes what has been missed. */
void sampler_flush(void);

/* Whether threads have timers. They keep slow ones after `ctftrace disable --cpu`, so that a
 * process that only computes can be switched on again. */
bool sampler_is_armed(void);
void sampler_thread_starts(void);
void sampler_thread_ends(void);
/* Under the process lock: the threads that there are may have registered signal stacks unseen. */
void sampler_doubt_threads(void);

/* Before the host installs a seccomp filter; NULL is strict mode. */
void sampler_confine(const struct sock_filter *code, unsigned length);

/* For the preload library, on the terms of lifecycle/hooks.h. */

/* After pthread_cancel(), which may have replaced the handler. */
CTFTRACE_API void ctftrace_hook_cancelled(void);
/* Makes a call of sigaltstack() with `real`, errno included, but so that no sample comes to run on
 * the host's stack. */
typedef int sigaltstack_function(const stack_t *stack, stack_t *old);
CTFTRACE_API int ctftrace_hook_sigaltstack(sigaltstack_function *real, const stack_t *stack,
                                           stack_t *old);
/* Makes a host's raw rt_sigaction, rt_sigprocmask or sigaltstack as syscall() does, errno included,
 * but so that it neither resets nor blocks the sample signal, and sees no relay or stack of ours.
 */
CTFTRACE_API long ctftrace_hook_signal_call(long number, const long arguments[4]);
