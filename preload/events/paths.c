/* libc_io: calls that look at files and change the tree of names. */
#include <limits.h>

#include "preload/events/io.h"

USE_EVENTS(LIBC_PATH_EVENTS)

#define STATUS (void *, status)

/* Programs built against glibc before 2.33 call the __xstat forms. */
#define STAT(event, old, list, ...)                                 \
  CALL(event, int, event, list, __VA_ARGS__)                        \
  CALL(event, int, event##64, list, __VA_ARGS__)                    \
  TIME64(CALL(event, int, __##event##64_time64, list, __VA_ARGS__)) \
  CALL(event, int, old, ((int, version), UNWRAP list), __VA_ARGS__) \
  CALL(event, int, old##64, ((int, version), UNWRAP list), __VA_ARGS__)

STAT(stat, __xstat, (NAMED, STATUS), PATH)
STAT(lstat, __lxstat, (NAMED, STATUS), PATH)
STAT(fstat, __fxstat, ((int, fd), STATUS), fd)
STAT(fstatat, __fxstatat, (NAMED_AT, STATUS, (int, flags)), dirfd, PATH, flags)
CALL(statx, int, statx, (NAMED_AT, (int, flags), (unsigned, mask), STATUS), dirfd, PATH, flags)
CALL(access, int, access, (NAMED, (int, mode)), PATH, mode)
CALL(faccessat, int, faccessat, (NAMED_AT, (int, mode), (int, flags)), dirfd, PATH, mode)

#define TARGET (char *, target), (size_t, size)
#define LINK_PATH string_beside(error, path, target, size)

CALL(readlink, ssize_t, readlink, (NAMED, TARGET), LINK_PATH)
CALL(readlink, ssize_t, __readlink_chk, (NAMED, TARGET, (size_t, capacity)), LINK_PATH)
CALL(readlinkat, ssize_t, readlinkat, (NAMED_AT, TARGET), dirfd, LINK_PATH)
CALL(readlinkat, ssize_t, __readlinkat_chk, (NAMED_AT, TARGET, (size_t, capacity)), dirfd,
     LINK_PATH)

CALL(truncate, int, truncate, (NAMED, (long, length)), PATH, length)
CALL(truncate, int, truncate64, (NAMED, (off64_t, length)), PATH, length)
CALL(ftruncate, int, ftruncate, ((int, fd), (long, length)), fd, length)
CALL(ftruncate, int, ftruncate64, ((int, fd), (off64_t, length)), fd, length)
CALL(chmod, int, chmod, (NAMED, (mode_t, mode)), PATH, mode)
CALL(mkdir, int, mkdir, (NAMED, (mode_t, mode)), PATH, mode)
CALL(mkdirat, int, mkdirat, (NAMED_AT, (mode_t, mode)), dirfd, PATH, mode)
CALL(unlink, int, unlink, (NAMED), PATH)
CALL(unlinkat, int, unlinkat, (NAMED_AT, (int, flags)), dirfd, PATH, flags)
CALL(remove, int, remove, (NAMED), PATH)
CALL(rmdir, int, rmdir, (NAMED), PATH)

__attribute__((noinline)) void name_directory(void) {
  char path[PATH_MAX];
  bool is_known = sys_call(SYS_getcwd, path, sizeof path) > 0 && *path == '/';
  ctftrace_hook_named(AT_FDCWD, DESCRIPTOR_FILE, is_known ? path : "");
}

void name_moved(const char *path, const char *new_path) {
  if (ctftrace_hook_may_hold_directory(path) || ctftrace_hook_may_hold_directory(new_path))
    name_directory();
}

MAKES(chdir, chdir, (NAMED), name_directory(), PATH)
MAKES(fchdir, fchdir, ((int, fd)), name_directory(), fd)

WRAPPER(int, chroot, (const char *path)) {
  ctftrace_hook_settle();
  RETURN_TIMED(chroot, NEXT(chroot)(path), ret, ERRNO_IF(ret == -1), PATH);
}

#define TWO_NAMES NAMED, (const char *, new_path)
#define TWO_NAMES_AT NAMED_AT, (int, new_dirfd), (const char *, new_path)
#define TWO_PATHS_AT dirfd, PATH, new_dirfd, NEW_PATH
#define MOVED name_moved(path, new_path)

MAKES(rename, rename, (TWO_NAMES), MOVED, PATH, NEW_PATH)
CALL(link, int, link, (TWO_NAMES), PATH, NEW_PATH)
CALL(symlink, int, symlink, (TWO_NAMES), PATH, NEW_PATH)
MAKES(renameat, renameat, (TWO_NAMES_AT), MOVED, TWO_PATHS_AT, 0)
MAKES(renameat2, renameat2, (TWO_NAMES_AT, (unsigned, flags)), MOVED, TWO_PATHS_AT, flags)
CALL(linkat, int, linkat, (TWO_NAMES_AT, (int, flags)), TWO_PATHS_AT, flags)
