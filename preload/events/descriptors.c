/* libc_io: calls that make, copy and close descriptors. */
#include "preload/events/io.h"

#include <dirent.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>

#include "preload/follow/program.h"

USE_EVENTS(LIBC_DESCRIPTOR_EVENTS)

/* The optional last argument. Each ABI lets one word be read and passed on, present or not. */
#define LAST_ARGUMENT(type, after)   \
  ({                                 \
    va_list rest;                    \
    va_start(rest, after);           \
    type value = va_arg(rest, type); \
    va_end(rest);                    \
    value;                           \
  })

#define OPENED(start, flags) name_opened(made, start, path, flags)
#define OPEN(event, symbol, list, start, ...)                                                   \
  WRAPPER(int, symbol, (PARAMETERS list, ...)) {                                                \
    mode_t mode = takes_mode(flags) ? LAST_ARGUMENT(mode_t, flags) : 0;                         \
    RETURN_TIMED(event, IF_MADE(NEXT(symbol)(ARGUMENTS list, mode), OPENED(start, flags)), ret, \
                 ERRNO_IF(ret == -1), __VA_ARGS__);                                             \
  }
#define BY_PATH ((const char *, path), (int, flags))
#define BY_DIRFD ((int, dirfd), (const char *, path), (int, flags))

OPEN(open, open, BY_PATH, AT_FDCWD, OPEN_FIELDS)
OPEN(open, open64, BY_PATH, AT_FDCWD, OPEN_FIELDS)
OPEN(openat, openat, BY_DIRFD, dirfd, dirfd, OPEN_FIELDS)
OPEN(openat, openat64, BY_DIRFD, dirfd, dirfd, OPEN_FIELDS)
MAKES(open, __open_2, BY_PATH, OPENED(AT_FDCWD, flags), PATH, flags, 0)
MAKES(open, __open64_2, BY_PATH, OPENED(AT_FDCWD, flags), PATH, flags, 0)
MAKES(openat, __openat_2, BY_DIRFD, OPENED(dirfd, flags), dirfd, PATH, flags, 0)
MAKES(openat, __openat64_2, BY_DIRFD, OPENED(dirfd, flags), dirfd, PATH, flags, 0)
MAKES(creat, creat, ((const char *, path), (mode_t, mode)), OPENED(AT_FDCWD, 0), PATH, CREAT_FLAGS,
      mode)
MAKES(creat, creat64, ((const char *, path), (mode_t, mode)), OPENED(AT_FDCWD, 0), PATH,
      CREAT_FLAGS, mode)
MAKES(shm_open, shm_open, ((const char *, path), (int, flags), (mode_t, mode)),
      ctftrace_hook_opened(made, AT_FDCWD, "/dev/shm/", path), OPEN_FIELDS)

#define TEMPORARY(event, list, flags_field)                         \
  MAKES(event, event, list, OPENED(AT_FDCWD, 0), PATH, flags_field) \
  MAKES(event, event##64, list, OPENED(AT_FDCWD, 0), PATH, flags_field)

TEMPORARY(mkstemp, ((char *, path)), 0)
TEMPORARY(mkostemp, ((char *, path), (int, flags)), flags)
TEMPORARY(mkstemps, ((char *, path), (int, suffix)), 0)
TEMPORARY(mkostemps, ((char *, path), (int, suffix), (int, flags)), flags)

MAKES(memfd_create, memfd_create, ((const char *, path), (unsigned, flags)),
      LABELLED("memfd", path), PATH, flags)
MAKES(eventfd, eventfd, ((unsigned, value), (int, flags)), UNNAMED("eventfd"), flags)
MAKES(timerfd_create, timerfd_create, ((int, clock), (int, flags)), UNNAMED("timerfd"), flags)
MAKES(signalfd, signalfd, ((int, fd), (const sigset_t *, mask), (int, flags)), UNNAMED("signalfd"),
      flags)
MAKES(inotify_init, inotify_init, ((void, )), UNNAMED("inotify"), 0)
MAKES(inotify_init1, inotify_init1, ((int, flags)), UNNAMED("inotify"), flags)

#define PIPE_ENDS error ? -1 : ends[0], error ? -1 : ends[1]
#define PIPE_INODE inode_of(error ? -1 : ends[0])

MAKES(pipe, pipe, ((int *, ends)), name_pair(ends, DESCRIPTOR_PIPE, "pipe"), PIPE_ENDS, 0,
      PIPE_INODE)
MAKES(pipe2, pipe2, ((int *, ends), (int, flags)), name_pair(ends, DESCRIPTOR_PIPE, "pipe"),
      PIPE_ENDS, flags, PIPE_INODE)
MAKES(dup, dup, ((int, fd)), ctftrace_hook_copied(made, fd), fd, 0)
MAKES(dup2, dup2, ((int, fd), (int, new_fd)), ctftrace_hook_copied(made, fd), fd, 0)
MAKES(dup3, dup3, ((int, fd), (int, new_fd), (int, flags)), ctftrace_hook_copied(made, fd), fd,
      flags)

int fcntl_number(int cmd, void *argument) {
  switch (cmd) {
  case F_DUPFD:
  case F_DUPFD_CLOEXEC:
  case F_SETFD:
  case F_SETFL:
  case F_SETOWN:
  case F_SETSIG:
  case F_SETLEASE:
  case F_NOTIFY:
  case F_SETPIPE_SZ:
  case F_ADD_SEALS:
    return (int)(intptr_t)argument;
  default:
    return 0;
  }
}

static bool sets_record_lock(int cmd) {
  enum { SETLK = 6, SETLKW = 7, SETLK64 = 13, SETLKW64 = 14 }; /* The headers give one pair. */
  return cmd == SETLK || cmd == SETLKW || cmd == SETLK64 || cmd == SETLKW64;
}

int after_fcntl(int ret, int fd, int cmd) {
  if (ret >= 0 && (cmd == F_DUPFD || cmd == F_DUPFD_CLOEXEC))
    ctftrace_hook_copied(ret, fd);
  if (!ret && sets_record_lock(cmd))
    note_record_lock(fd);
  return ret;
}

#define FCNTL(symbol)                                                               \
  WRAPPER(int, symbol, (int fd, int cmd, ...)) {                                    \
    void *argument = LAST_ARGUMENT(void *, cmd);                                    \
    RETURN_TIMED(fcntl, after_fcntl(NEXT(symbol)(fd, cmd, argument), fd, cmd), ret, \
                 ERRNO_IF(ret == -1), fd, cmd, fcntl_number(cmd, argument));        \
  }

FCNTL(fcntl)
FCNTL(fcntl64)
TIME64(FCNTL(__fcntl_time64))

/* Of all requests, only the mode that FIONBIO sets matters to the report. */
static int ioctl_number(int ret, unsigned request, const void *argument) {
  int value = 0;
  if (!ret && request == FIONBIO)
    memcpy(&value, argument, sizeof value);
  return value;
}

#define IOCTL(symbol)                                                                      \
  WRAPPER(int, symbol, (int fd, unsigned long request, ...)) {                             \
    void *argument = LAST_ARGUMENT(void *, request);                                       \
    RETURN_TIMED(ioctl, NEXT(symbol)(fd, request, argument), ret, ERRNO_IF(ret == -1), fd, \
                 request, ioctl_number(ret, request, argument));                           \
  }

IOCTL(ioctl)
TIME64(IOCTL(__ioctl_time64))

WRAPPER(DIR *, opendir, (const char *path)) {
  RETURN_TIMED(opendir,
               THEN(NEXT(opendir)(path), if (made) name_opened(dirfd(made), AT_FDCWD, path, 0)),
               ret ? dirfd(ret) : -1, ERRNO_IF(!ret), PATH);
}

WRAPPER(int, closedir, (DIR * directory)) {
  int fd = directory ? dirfd(directory) : -1;
  RETURN_TIMED(closedir, CLOSING(fd, NEXT(closedir)(directory)), ret, ERRNO_IF(ret == -1), fd);
}

WRAPPER(int, close, (int fd)) {
  RETURN_TIMED(close, CLOSING(fd, NEXT(close)(fd)), ret, ERRNO_IF(ret == -1), fd);
}

WRAPPER(int, close_range, (unsigned first, unsigned last, int flags)) {
  before_close_range(first, last, flags, CALLER);
  RETURN_TIMED(close_range, NEXT(close_range)(first, last, flags), ret, ERRNO_IF(ret == -1), first,
               last, flags);
}

FORWARDED(void, closefrom, (int));

ALWAYS_INLINE int timed_closefrom(int first) {
  unsigned last = ~0U, flags = 0;
  before_close_range(first < 0 ? 0 : first, last, flags, CALLER);
  RETURN_TIMED(closefrom, (NEXT(closefrom)(first), 0), ret, 0, first, last, flags);
}

EXPORTED(void, closefrom, (int first)) {
  timed_closefrom(first);
}
