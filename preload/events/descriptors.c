/* libc_io: calls that make, copy and close descriptors. */
#include "preload/events/io.h"

#include <dirent.h>
#include <stdarg.h>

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

#define OPEN(event, symbol, list, ...)                                                \
  WRAPPER(int, symbol, (PARAMETERS list, ...)) {                                      \
    mode_t mode = takes_mode(flags) ? LAST_ARGUMENT(mode_t, flags) : 0;               \
    RETURN_TIMED(event, NEXT(symbol)(ARGUMENTS list, mode), ret, ERRNO_IF(ret == -1), \
                 __VA_ARGS__);                                                        \
  }
#define BY_PATH ((const char *, path), (int, flags))
#define BY_DIRFD ((int, dirfd), (const char *, path), (int, flags))
#define CREAT_FLAGS O_WRONLY | O_CREAT | O_TRUNC

OPEN(open, open, BY_PATH, OPEN_FIELDS)
OPEN(open, open64, BY_PATH, OPEN_FIELDS)
OPEN(openat, openat, BY_DIRFD, dirfd, OPEN_FIELDS)
OPEN(openat, openat64, BY_DIRFD, dirfd, OPEN_FIELDS)
CALL(open, int, __open_2, BY_PATH, PATH, flags, 0)
CALL(open, int, __open64_2, BY_PATH, PATH, flags, 0)
CALL(openat, int, __openat_2, BY_DIRFD, dirfd, PATH, flags, 0)
CALL(openat, int, __openat64_2, BY_DIRFD, dirfd, PATH, flags, 0)
CALL(creat, int, creat, ((const char *, path), (mode_t, mode)), PATH, CREAT_FLAGS, mode)
CALL(creat, int, creat64, ((const char *, path), (mode_t, mode)), PATH, CREAT_FLAGS, mode)
CALL(shm_open, int, shm_open, ((const char *, path), (int, flags), (mode_t, mode)), OPEN_FIELDS)

#define TEMPORARY(event, list, flags_field)        \
  CALL(event, int, event, list, PATH, flags_field) \
  CALL(event, int, event##64, list, PATH, flags_field)

TEMPORARY(mkstemp, ((char *, path)), 0)
TEMPORARY(mkostemp, ((char *, path), (int, flags)), flags)
TEMPORARY(mkstemps, ((char *, path), (int, suffix)), 0)
TEMPORARY(mkostemps, ((char *, path), (int, suffix), (int, flags)), flags)

CALL(memfd_create, int, memfd_create, ((const char *, path), (unsigned, flags)), PATH, flags)
CALL(eventfd, int, eventfd, ((unsigned, value), (int, flags)), flags)
CALL(timerfd_create, int, timerfd_create, ((int, clock), (int, flags)), flags)
CALL(signalfd, int, signalfd, ((int, fd), (const sigset_t *, mask), (int, flags)), flags)
CALL(inotify_init, int, inotify_init, ((void, )), 0)
CALL(inotify_init1, int, inotify_init1, ((int, flags)), flags)

#define PIPE_ENDS error ? -1 : ends[0], error ? -1 : ends[1]

CALL(pipe, int, pipe, ((int *, ends)), PIPE_ENDS, 0)
CALL(pipe2, int, pipe2, ((int *, ends), (int, flags)), PIPE_ENDS, flags)
CALL(dup, int, dup, ((int, fd)), fd, 0)
CALL(dup2, int, dup2, ((int, fd), (int, new_fd)), fd, 0)
CALL(dup3, int, dup3, ((int, fd), (int, new_fd), (int, flags)), fd, flags)

/* The argument where it is a number; a pointer or an absent one would be noise. */
static int fcntl_number(int cmd, void *argument) {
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

static int after_lock(int ret, int fd, bool is_record_lock) {
  if (!ret && is_record_lock)
    note_record_lock(fd);
  return ret;
}

static bool sets_record_lock(int cmd) {
  enum { SETLK = 6, SETLKW = 7, SETLK64 = 13, SETLKW64 = 14 }; /* The headers give one pair. */
  return cmd == SETLK || cmd == SETLKW || cmd == SETLK64 || cmd == SETLKW64;
}

#define LOCKF(symbol, offset_type)                              \
  WRAPPER(int, symbol, (int fd, int cmd, offset_type length)) { \
    return after_lock(NEXT(symbol)(fd, cmd, length), fd, true); \
  }

LOCKF(lockf, long)
LOCKF(lockf64, int64_t)

#define FCNTL(symbol)                                                                           \
  WRAPPER(int, symbol, (int fd, int cmd, ...)) {                                                \
    void *argument = LAST_ARGUMENT(void *, cmd);                                                \
    RETURN_TIMED(fcntl, after_lock(NEXT(symbol)(fd, cmd, argument), fd, sets_record_lock(cmd)), \
                 ret, ERRNO_IF(ret == -1), fd, cmd, fcntl_number(cmd, argument));               \
  }

FCNTL(fcntl)
FCNTL(fcntl64)

WRAPPER(int, ioctl, (int fd, unsigned long request, ...)) {
  void *argument = LAST_ARGUMENT(void *, request);
  RETURN_TIMED(ioctl, NEXT(ioctl)(fd, request, argument), ret, ERRNO_IF(ret == -1), fd, request);
}

ROW(opendir, DIR *, opendir, ((const char *, path)), ret ? dirfd(ret) : -1, ERRNO_IF(!ret), PATH)

WRAPPER(int, closedir, (DIR * directory)) {
  int fd = directory ? dirfd(directory) : -1;
  RETURN_TIMED(closedir, NEXT(closedir)(directory), ret, ERRNO_IF(ret == -1), fd);
}

CALL(close, int, close, ((int, fd)), fd)
CALL(close_range, int, close_range, ((unsigned, first), (unsigned, last), (int, flags)), first,
     last, flags)

FORWARDED(void, closefrom, (int));

ALWAYS_INLINE int timed_closefrom(int first) {
  unsigned last = ~0U, flags = 0;
  RETURN_TIMED(closefrom, (NEXT(closefrom)(first), 0), ret, 0, first, last, flags);
}

EXPORTED(void, closefrom, (int first)) {
  timed_closefrom(first);
}
