/* The end of a process's recording. */
#pragma once

#include "libctftrace/ring/layout.h"

/* Ends this process's part in the trace. With ENDING_NONE it goes on without a recording. */
int process_finish(enum ending ending, const char *cause);
/* Has that done at exit, after all other handlers and destructors. */
void finish_at_exit(void);
