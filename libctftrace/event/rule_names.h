/* Holds rules against the events of the loaded modules, whether they have been hit or not. */
#pragma once

#include <stdbool.h>

/* Logs what is wrong under `source`. False: the rules do not parse, or name a field that does not
 * exist. It takes the loader's lock, so it is not for signal handlers. */
bool rule_names_check(const char *source, const char *rules);

/* The same for the rules in the settings. Events that are refused fall back to `*`. */
void rule_names_check_settings(void);
