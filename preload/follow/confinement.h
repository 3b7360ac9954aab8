/* Tells the runtime of a system call that narrows or moves what the process may reach. */
#pragma once

#include <stdbool.h>

/* Any system call may be passed, with its first three arguments. If this returns true, then
 * after_confinement() must follow the call. */
bool before_confinement(long number, long a, long b, long c);
void after_confinement(long number);
