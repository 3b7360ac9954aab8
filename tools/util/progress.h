/* A progress bar on standard error. It shows only on a terminal, and only once work has run for a
 * while. Messages clear it by themselves. */
#pragma once

#include <stdint.h>

/* It reads the clock, so call it every few thousand items. */
void progress_show(uint64_t done, uint64_t total);
void progress_clear(void);
