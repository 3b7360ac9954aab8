/* Tells the runtime of a system call that narrows or moves what the process may reach. */
#pragma once

#include <stdbool.h>

/* Any system call may be passed, with its first three arguments. If this returns true, then
 * after_confinement() must follow the call. */
bool before_confinement(long number, long a, long b, long c);
void after_confinement(long number);

/* Before a change of user or group that libc repeats in every thread. If this returns true, then
 * ctftrace_hook_step_back() must follow the call. */
bool before_change_in_all_threads(void);
