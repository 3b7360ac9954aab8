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
/* A socket goes by an address, which may be a relative path. */
CTFTRACE_API void ctftrace_hook_addressed(int fd, enum descriptor_kind kind, const char *address,
                                          const char *suffix);
/* Copies its name, for ctftrace_hook_named() to put back. Returns the kind, or 0 if it has none. */
CTFTRACE_API enum descriptor_kind ctftrace_hook_name_of(int fd, char *name, size_t size);
CTFTRACE_API void ctftrace_hook_copied(int fd, int from);
/* Before a close, as another thread may get the number at once; and with the result after it, as a
 * stream is still written to in between. */
CTFTRACE_API uint64_t ctftrace_hook_closing(int fd);
CTFTRACE_API void ctftrace_hook_closed(uint64_t closing);
CTFTRACE_API void ctftrace_hook_closing_range(unsigned first, unsigned last);

/* Whether a rename of `path` may have moved the working directory. */
CTFTRACE_API bool ctftrace_hook_may_hold_directory(const char *path);
/* The process is to have no one table of descriptors (CLONE_FILES) or working directory (CLONE_FS)
 * of its own. With `if_threaded`, that is so only if it has other threads. Returns whether it is.
 */
CTFTRACE_API bool ctftrace_hook_untrack(unsigned flags, bool if_threaded);
