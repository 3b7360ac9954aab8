/* The directory that a recording goes to. */
#pragma once

#include "libctftrace/ring/settings.h"

/* Makes the output directory, and `settings->output` absolute. */
int output_prepare(struct settings *settings, const char *program);

/* Says what the drain has left in the page to be told; each may be 0. */
void log_drain_trouble(const struct settings *settings, int error, uint32_t damaged_pid);
