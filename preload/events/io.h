/* The fields of the libc_io events that both libc's functions and syscall() give. */
#pragma once

#include <fcntl.h>

#include "preload/events/names.h"

#define OPEN_FIELDS PATH, flags, takes_mode(flags) ? mode : 0

static inline bool takes_mode(int flags) {
  return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
}
