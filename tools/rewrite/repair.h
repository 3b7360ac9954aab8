/* Makes a trace whose stream files are cut off, or end in zeros, valid for any reader. */
#pragma once

#include <stdbool.h>

/* Leaves a trace alone while a drain writes it. Returns the number of files that it changed, or -1
 * where damage remains; it says what it did, and what it could not. `key_file` may be NULL.
 * With `may_go_on`, a recording still has buffers for the folder above. */
int repair_trace(const char *folder, const char *key_file, bool may_go_on);
