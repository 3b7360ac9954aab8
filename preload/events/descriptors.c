/* libc_io: calls that make, copy and close descriptors. */
#define PROVIDER libc_io
#include "preload/events/io.h"

#include <dirent.h>
#include <stdarg.h>

#include "preload/follow/program.h"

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
#define NO_MODE (u32, mode, 0)
#define CREAT_FLAGS (u32, flags, O_WRONLY | O_CREAT | O_TRUNC)

OPEN(open, open, BY_PATH, OPEN_FIELDS)
OPEN(open, open64, BY_PATH, OPEN_FIELDS)
OPEN(openat, openat, BY_DIRFD, DIRFD, OPEN_FIELDS)
OPEN(openat, openat64, BY_DIRFD, DIRFD, OPEN_FIELDS)
CALL(open, int, __open_2, BY_PATH, PATH, FLAGS, NO_MODE)
CALL(open, int, __open64_2, BY_PATH, PATH, FLAGS, NO_MODE)
CALL(openat, int, __openat_2, BY_DIRFD, DIRFD, PATH, FLAGS, NO_MODE)
CALL(openat, int, __openat64_2, BY_DIRFD, DIRFD, PATH, FLAGS, NO_MODE)
CALL(creat, int, creat, ((const char *, path), (mode_t, mode)), PATH, CREAT_FLAGS, MODE)
CALL(creat, int, creat64, ((const char *, path), (mode_t, mode)), PATH, CREAT_FLAGS, MODE)
CALL(shm_open, int, shm_open, ((const char *, path), (int, flags), (mode_t, mode)), OPEN_FIELDS)

#define TEMPORARY(event, list, flags_field)        \
  CALL(event, int, event, list, PATH, flags_field) \
  CALL(event, int, event##64, list, PATH, flags_field)

TEMPORARY(mkstemp, ((char *, path)), NO_FLAGS)
TEMPORARY(mkostemp, ((char *, path), (int, flags)), FLAGS)
TEMPORARY(mkstemps, ((char *, path), (int, suffix)), NO_FLAGS)
TEMPORARY(mkostemps, ((char *, path), (int, suffix), (int, flags)), FLAGS)

CALL(memfd_create, int, memfd_create, ((const char *, path), (unsigned, flags)), PATH, FLAGS)
CALL(eventfd, int, eventfd, ((unsigned, value), (int, flags)), FLAGS)
CALL(timerfd_create, int, timerfd_create, ((int, clock), (int, flags)), FLAGS)
CALL(signalfd, int, signalfd, ((int, fd), (const sigset_t *, mask), (int, flags)), FLAGS)
CALL(inotify_init, int, inotify_init, ((void, )), NO_FLAGS)
CALL(inotify_init1, int, inotify_init1, ((int, flags)), FLAGS)

#define PIPE_ENDS (i32, read_fd, error ? -1 : ends[0]), (i32, write_fd, error ? -1 : ends[1])

CALL(pipe, int, pipe, ((int *, ends)), PIPE_ENDS, NO_FLAGS)
CALL(pipe2, int, pipe2, ((int *, ends), (int, flags)), PIPE_ENDS, FLAGS)
CALL(dup, int, dup, ((int, fd)), FD, NO_FLAGS)
CALL(dup2, int, dup2, ((int, fd), (int, new_fd)), FD, NO_FLAGS)
CALL(dup3, int, dup3, ((int, fd), (int, new_fd), (int, flags)), FD, FLAGS)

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
                 ret, ERRNO_IF(ret == -1), FD, (i32, cmd, cmd),                                 \
                 (i32, arg, fcntl_number(cmd, argument)));                                      \
  }

FCNTL(fcntl)
FCNTL(fcntl64)

WRAPPER(int, ioctl, (int fd, unsigned long request, ...)) {
  void *argument = LAST_ARGUMENT(void *, request);
  RETURN_TIMED(ioctl, NEXT(ioctl)(fd, request, argument), ret, ERRNO_IF(ret == -1), FD,
               (u32, request, (uint32_t)request));
}

ROW(opendir, DIR *, opendir, ((const char *, path)), ret ? dirfd(ret) : -1, ERRNO_IF(!ret), PATH)

WRAPPER(int, closedir, (DIR * directory)) {
  int fd = directory ? dirfd(directory) : -1;
  RETURN_TIMED(closedir, NEXT(closedir)(directory), ret, ERRNO_IF(ret == -1), FD);
}

CALL(close, int, close, ((int, fd)), FD)
CALL(close_range, int, close_range, ((unsigned, first), (unsigned, last), (int, flags)),
     RANGE_FIELDS)

FORWARDED(void, closefrom, (int));

ALWAYS_INLINE int timed_closefrom(int first) {
  unsigned last = ~0U, flags = 0;
  RETURN_TIMED(closefrom, (NEXT(closefrom)(first), 0), ret, 0, RANGE_FIELDS);
}

EXPORTED(void, closefrom, (int first)) {
  timed_closefrom(first);
}
