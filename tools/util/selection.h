/* The list of pids and program names that -p takes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A `list` of NULL selects every process. */
bool selects_process(const char *list, int64_t pid, const char *name);

/* Exits with the message for a list that selected nothing. */
_Noreturn void no_such_process(const char *list);
