/* What no argument of a call says of its descriptors. All of these keep errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For a new one, such as came in a message: names it in the runtime's table, and gives the event
 * libc_io:acquired. */
void name_acquired(int fd, const void *caller);
/* By this a later program knows a pipe or a socket again. 0 where the kernel does not say. */
uint64_t inode_of(int fd);

/* As ctftrace_hook_untrack(), with the event libc_io:untracked. */
void untrack(uint64_t flags, bool if_threaded, const void *caller);
/* After an unshare() with these flags. Returns `ret`. */
int after_unshare(int ret, int flags, const void *caller);
