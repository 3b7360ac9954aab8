/* Tells a reader when events of a trace are still in the buffers of dead processes. */
#pragma once

#include <stdbool.h>

/* `path` is a trace directory, one trace's folder, or a file in that. Returns whether it warned. */
bool warn_of_orphans(const char *path);
