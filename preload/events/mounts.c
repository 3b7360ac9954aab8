/* libc_io: calls that mount file systems, and others by which root gives the kernel a path. */
#include "preload/events/io.h"
#include "preload/interpose/rare.h"

USE_RARE_EVENTS(LIBC_MOUNT_EVENTS)

RARE(mount, int, mount,
     ((const char *, source), NAMED, (const char *, type), (unsigned long, flags), (void *, data)),
     string_if_readable(source), PATH, string_if_readable(type), flags)
RARE(umount, int, umount, (NAMED), PATH, 0)
RARE(umount2, int, umount2, (NAMED, (int, flags)), PATH, flags)
RARE(swapon, int, swapon, (NAMED, (int, flags)), PATH)
RARE(swapoff, int, swapoff, (NAMED), PATH)
RARE(acct, int, acct, (NAMED), PATH)
RARE(quotactl, int, quotactl, ((int, command), NAMED, (int, id), (void *, data)), PATH)

WRAPPER(int, pivot_root, (const char *path, const char *new_path)) {
  if (!thread_is_muted())
    ctftrace_hook_settle();
  RETURN_RARE(pivot_root, NEXT(pivot_root)(path, new_path), ret, ERRNO_IF(ret == -1), PATH,
              NEW_PATH);
}

#define FLAGS (unsigned, flags)
#define SINCE_2_36(symbol, list, ...) \
  RARE_ROW_AT("GLIBC_2.36", symbol, int, symbol, list, ret, ERRNO_IF(ret == -1), __VA_ARGS__)

RARE_MAKES_AT("GLIBC_2.36", open_tree, (NAMED_AT, FLAGS), name_opened(made, dirfd, path, 0), dirfd,
              PATH)
RARE_MAKES_AT("GLIBC_2.36", fspick, (NAMED_AT, FLAGS), name_opened(made, dirfd, path, 0), dirfd,
              PATH)
RARE_MAKES_AT("GLIBC_2.36", fsopen, (NAMED, FLAGS), LABELLED("fsopen", path), PATH)
RARE_MAKES_AT("GLIBC_2.36", fsmount, ((int, fd), FLAGS, (unsigned, attributes)), UNNAMED("fsmount"),
              fd)
SINCE_2_36(fsconfig,
           ((int, fd), (unsigned, operation), (const char *, name), (const void *, value),
            (int, more)),
           fd, operation, NAME, path_to_configure(error, operation, value))
SINCE_2_36(move_mount, (NAMED_AT, (int, new_dirfd), (const char *, new_path), FLAGS), dirfd, PATH,
           new_dirfd, NEW_PATH, flags)
SINCE_2_36(mount_setattr, (NAMED_AT, FLAGS, (void *, attributes), (size_t, size)), dirfd,
           string_if_readable(path), flags)
