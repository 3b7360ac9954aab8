/* Locks between processes. Such a lock belongs to the open file, which a mapping keeps open: so it
 * can outlive its descriptor, and end with the process image. */
#pragma once

#include <stdbool.h>

/* F_OFD_SETLK, F_OFD_SETLKW or F_OFD_GETLK on one byte. The last returns the type of a lock that
 * is in the way, or F_UNLCK.
 *
 * A kernel without these, such as gVisor's before 2023, locks the whole file with flock(). There
 * F_OFD_GETLK takes the lock for an instant, so `fd` must hold none, and F_OFD_SETLK may meet it.
 */
int lock_byte(int fd, int command, int type, int byte);

/* Whether lock_byte() has found such a kernel. */
bool locks_whole_files(void);
