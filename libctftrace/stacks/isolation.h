/* Runs libunwind where it cannot touch the host: on a stack of its own, muted, and with the libc
 * calls that it makes there replaced. A host that uses the same library sees no change. */
#pragma once

#include <stdbool.h>

#include "common/elf/objects.h"

/* Only where machine.h has CALL_ON_STACK. */
__attribute__((visibility("hidden"))) void call_on_stack(char *top, void (*function)(void));

/* Both need the process lock. */
bool isolation_prepare(const struct object *library);
/* Returns false, without calling `job`, in a signal handler that interrupted another job. */
bool run_isolated(void (*job)(void));
