/* Holds the function names in rules against the symbols of a program or of a process. */
#pragma once

#include <sys/types.h>

#include "common/rules/rules.h"

/* Looks at `path`, or if that is NULL, at `pid`. Warns of a name that is not there, as a plugin may
 * yet have it. Exits with a message where that could be for lack of a symbol table. */
void check_function_names(const struct rules *rules, const char *source, const char *path,
                          pid_t pid);

/* Whether one of those files calls the hooks of -finstrument-functions, or is the preload library.
 */
bool may_trace_functions(const char *path, pid_t pid);
