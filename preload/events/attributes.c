/* libc_io: calls that read, change or watch a file's owner, mode, times and other attributes. */
#include "preload/events/io.h"
#include "preload/interpose/rare.h"

USE_RARE_EVENTS(LIBC_ATTRIBUTE_EVENTS)

#define OWNER (uid_t, user), (gid_t, group)
#define OWNER_FIELDS id_of(user), id_of(group)

RARE(chown, int, chown, (NAMED, OWNER), PATH, OWNER_FIELDS)
RARE(lchown, int, lchown, (NAMED, OWNER), PATH, OWNER_FIELDS)
RARE(fchownat, int, fchownat, (NAMED_AT, OWNER, (int, flags)), dirfd, PATH, OWNER_FIELDS, flags)
RARE(lchmod, int, lchmod, (NAMED, (mode_t, mode)), PATH, mode)
RARE(fchmodat, int, fchmodat, (NAMED_AT, (mode_t, mode), (int, flags)), dirfd, PATH, mode, flags)
RARE(euidaccess, int, euidaccess, (NAMED, (int, mode)), PATH, mode)
RARE(euidaccess, int, eaccess, (NAMED, (int, mode)), PATH, mode)

#define TIMES (const void *, times)
#define SETS_TIMES(event, list, ...)         \
  RARE(event, int, event, list, __VA_ARGS__) \
  TIME64(RARE(event, int, __##event##64, list, __VA_ARGS__))

SETS_TIMES(utime, (NAMED, TIMES), PATH)
SETS_TIMES(utimes, (NAMED, TIMES), PATH)
SETS_TIMES(lutimes, (NAMED, TIMES), PATH)
SETS_TIMES(futimesat, (NAMED_AT, TIMES), dirfd, PATH)
SETS_TIMES(utimensat, (NAMED_AT, TIMES, (int, flags)), dirfd, string_if_readable(path), flags)

#define VALUE (void *, value), (size_t, size)
#define BESIDE(string) string_beside(error, string, value, size)
#define EXTENDED(l)                                                                             \
  RARE(l##getxattr, ssize_t, l##getxattr, (NAMED, (const char *, name), VALUE), BESIDE(path),   \
       BESIDE(name))                                                                            \
  RARE(l##setxattr, int, l##setxattr, (NAMED, (const char *, name), VALUE, (int, flags)), PATH, \
       NAME)                                                                                    \
  RARE(l##listxattr, ssize_t, l##listxattr, (NAMED, VALUE), BESIDE(path))                       \
  RARE(l##removexattr, int, l##removexattr, (NAMED, (const char *, name)), PATH, NAME)

EXTENDED()
EXTENDED(l)

RARE(statfs, int, statfs, (NAMED, (void *, status)), PATH)
RARE(statfs, int, statfs64, (NAMED, (void *, status)), PATH)
RARE(statvfs, int, statvfs, (NAMED, (void *, status)), PATH)
RARE(statvfs, int, statvfs64, (NAMED, (void *, status)), PATH)
RARE(ftok, key_t, ftok, (NAMED, (int, project)), PATH)
RARE(name_to_handle_at, int, name_to_handle_at,
     (NAMED_AT, (void *, handle), (int *, mount), (int, flags)), dirfd, PATH, flags)

FORWARDED(long, pathconf, (const char *, int));

/* -1 also stands for no limit, and then errno stays as it was. */
static long ask_limit(const char *path, int name, int *failure) {
  int saved = errno;
  errno = 0;
  long ret = NEXT(pathconf)(path, name);
  *failure = ERRNO_IF(ret == -1);
  errno = errno ?: saved;
  return ret;
}

EXPORTED(long, pathconf, (const char *path, int name)) {
  int failure;
  RETURN_RARE(pathconf, ask_limit(path, name, &failure), ret, failure, string_if_readable(path));
}

RARE(inotify_add_watch, int, inotify_add_watch, ((int, fd), NAMED, (uint32_t, mask)), fd, PATH,
     mask)
RARE(fanotify_mark, int, fanotify_mark, ((int, fd), (unsigned, flags), (uint64_t, mask), NAMED_AT),
     fd, dirfd, string_if_readable(path), flags)
