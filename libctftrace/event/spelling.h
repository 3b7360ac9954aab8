/* Holds rules against the events of the loaded modules, whether they have been hit or not. */
#ifndef LIBCTFTRACE_RUNTIME_SPELLING_H
#define LIBCTFTRACE_RUNTIME_SPELLING_H

#include <stdbool.h>

/* Logs what is wrong under `source`. False: the rules do not parse, or name a field that does not
 * exist. It takes the loader's lock, so it is not for signal handlers. */
bool spelling_check(const char *source, const char *rules);

/* The same for the rules in the settings. Events that are refused fall back to `*`. */
void spelling_check_settings(void);

#endif
