/* What the program was started with, found in ways that work before libc has started. */
#pragma once

#include <stdbool.h>

bool libc_has_started(void);
const char *program_name(void);
const char *const *program_environment(void);

/* The first answer is kept, so ask before the program can change its environment. */
bool is_under_valgrind(void);
