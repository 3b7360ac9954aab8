/* The stacks on which samples are taken, so that a host's own need room for a signal frame at most.
 * There are as many as there have been threads in the handler at once. */
#pragma once

#include <stdbool.h>

/* Makes the first one, before any sandbox can forbid that. */
bool work_stacks_prepare(void);
/* Runs `job` on a free one; false where there is none. Signals must be blocked. */
bool work_stacks_run(void (*job)(void));
bool work_stacks_are_busy(void);
void work_stacks_after_fork(void);
