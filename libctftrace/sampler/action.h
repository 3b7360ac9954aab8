/* The signal that brings samples. It is the one that glibc reserves for cancelling threads: libc
 * lets no program block, handle or wait for it, and glibc's own handler ignores one from a timer.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum { SAMPLE_SIGNAL = 32 };

/* As the kernel has it; libc's sigaction() refuses the signal. */
struct kernel_action {
  void *handler;
  unsigned long flags;
  void *restorer;
  uint64_t mask;
};

bool action_exchange(int signal, const struct kernel_action *action, struct kernel_action *old);

/* These three need the process lock. */

/* Installs `handler`, or puts it back where glibc has since installed its own. It runs on the
 * thread's signal stack, with all other signals blocked. */
bool action_install(void (*handler)(int, siginfo_t *, void *));
/* The action that would be in force without us. */
struct kernel_action *action_displaced(void);
/* From the handler: has a signal that is no sample come again, to that action. */
void action_pass_on(siginfo_t *info);

void action_unblock(void);
