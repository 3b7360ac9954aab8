/* The kernel's numbers that are newer than the oldest headers we build with. A program may use them
 * all the same. Since Linux 5.1 a new system call has one number on all of our machines. */
#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>

#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_landlock_restrict_self
#define SYS_landlock_restrict_self 446
#endif
#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif
