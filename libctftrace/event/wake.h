/* Starts the runtime at the first event, which may come before any constructor, and gives a
 * forked child a buffer of its own, however it was forked. */
#pragma once

#include "libctftrace/state/process.h"

void process_wake(void);
static inline void process_check(void) {
  if (CTFTRACE_UNLIKELY_(!LOAD_ACQUIRE(LOAD_ACQUIRE(fork_wiped)->ready)))
    process_wake();
}
void process_after_fork(void);

/* Once a buffer has begun: notes the loaded objects, where anything will need their names. */
void note_first_modules(void);
