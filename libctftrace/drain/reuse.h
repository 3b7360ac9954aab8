/* Until a ring wraps, each snapshot holds all of the one before. Such a snapshot links that one's
 * files and adds only what is new, so that many snapshots do not take the square of the disk. */
#pragma once

#include "libctftrace/drain/context.h"

bool reuse_is_worthwhile(const struct drain *drain);
/* Fills the new folder from the last snapshot's, and sets the streams to go on. False where that
 * fails, as when the last is gone: the new folder is then empty. */
bool reuse_files(struct drain *drain, const char *last, int folder);
