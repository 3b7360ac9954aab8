/* The consumer thread, which runs for as long as a thread of the host does. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Once, in the constructor: it takes the loader's lock, which a forked child may find held. */
void consumer_init(void);

/* Creating a thread allocates, so this is only for constructors, API calls and atfork handlers. */
void consumer_start(void);
/* Returns once the kernel no longer counts the thread, and whether there was one. */
bool consumer_pause(void);
/* Under the control lock: completes the trace. */
int consumer_finish(void);
