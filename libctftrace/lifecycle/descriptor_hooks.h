/* The names of the process's descriptors, which the preload library reports whether or not its
 * events are on. All of this is safe in a signal handler, and keeps errno. */
#pragma once

#include <stdbool.h>

#include <ctftrace/inline.h>

#include "common/format/ids.h"

CTFTRACE_API bool ctftrace_hook_is_recording(void);

/* `fd` is new. A relative `path` starts at `dirfd`. AT_FDCWD is the working directory in both. */
CTFTRACE_API void ctftrace_hook_opened(int fd, int dirfd, const char *path, const char *suffix);
/* The same for a name that is no path, or that needs no directory. */
CTFTRACE_API void ctftrace_hook_named(int fd, enum descriptor_kind kind, const char *name);
/* For a thing that has no name: it goes by what it is, and the program. `label` may be NULL. */
CTFTRACE_API void ctftrace_hook_made(int fd, enum descriptor_kind kind, const char *what,
                                     const char *label);
CTFTRACE_API void ctftrace_hook_copied(int fd, int from);
/* Before a close, as another thread may get the number at once; and with the result after it, as a
 * stream is still written to in between. */
CTFTRACE_API uint64_t ctftrace_hook_closing(int fd);
CTFTRACE_API void ctftrace_hook_closed(uint64_t closing);
CTFTRACE_API void ctftrace_hook_closing_range(unsigned first, unsigned last);
