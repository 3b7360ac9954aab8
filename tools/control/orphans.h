/* For a reader: has the events of dead processes written before it opens their trace. */
#pragma once

#include <stdbool.h>

/* `path` is a trace directory, one trace's folder, or a file in that. */

/* Waits for a standby that is finishing, and does its work where there is none. */
void orphans_settle(const char *path);
/* Says so if some are left all the same, and returns whether it did. */
bool warn_of_orphans(const char *path);
/* For a directory with no trace: says so if a flight recorder is running for it. */
void suggest_snapshot(const char *path);
