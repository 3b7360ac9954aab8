/* The end of a process's recording. */
#pragma once

#include "libctftrace/ring/layout.h"

/* Completes the trace. With `ending` ENDING_NONE the process goes on without a recording. */
int process_finish(enum ending ending, const char *cause);
/* Has that done at exit, after all other handlers and destructors. */
void finish_at_exit(void);
