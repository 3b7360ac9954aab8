/* The consumer thread, which drains the whole recording from its first process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Once, in the constructor: it takes the loader's lock, which a forked child may find held. */
void consumer_init(void);

/* Creating a thread allocates, so this is only for constructors and API calls. It
 * does nothing but in the first process of a recording. */
void consumer_start(void);
/* Returns once the kernel no longer counts the thread, and whether there was one. */
bool consumer_pause(void);
/* Under the control lock: ends the thread. It does the job first, as it has the descriptors; where
 * there is none, the caller does. */
int consumer_finish(int (*job)(void));
