/* libc_io: the entry points of stdio. What they then read and write is seen by stream_buffers.c. */
#include "preload/events/streams.h"

#include <fcntl.h>
#include <stdarg.h>
#include <string.h>

#include "preload/events/names.h"

USE_EVENTS(LIBC_STREAM_EVENTS)

static int flags_of_mode(const char *mode) {
  int flags = *mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0;
  int access = flags ? O_WRONLY : O_RDONLY;
  for (; *mode && *mode != ','; mode++) {
    if (*mode == '+')
      access = O_RDWR;
    flags |= *mode == 'e' ? O_CLOEXEC : *mode == 'x' ? O_EXCL : 0;
  }
  return flags | access;
}

#define OPENED descriptor_of(ret), ERRNO_IF(!ret)
#define FOPEN_FIELDS PATH, mode, flags_of_mode(mode)

#define NAME_STREAM \
  if (made && path) \
  name_opened(descriptor_of(made), AT_FDCWD, path, 0)
#define FOPEN(symbol)                                                                    \
  WRAPPER(FILE *, symbol, (const char *path, const char *mode)) {                        \
    RETURN_TIMED(fopen, THEN(NEXT(symbol)(path, mode), NAME_STREAM), descriptor_of(ret), \
                 ERRNO_IF(!ret), FOPEN_FIELDS);                                          \
  }
#define TMPFILE(symbol)                                                                            \
  WRAPPER(FILE *, symbol, (void)) {                                                                \
    RETURN_TIMED(tmpfile,                                                                          \
                 THEN(NEXT(symbol)(),                                                              \
                      ctftrace_hook_made(descriptor_of(made), DESCRIPTOR_OTHER, "tmpfile", NULL)), \
                 descriptor_of(ret), ERRNO_IF(!ret));                                              \
  }

FOPEN(fopen)
FOPEN(fopen64)
ROW(fdopen, FILE *, fdopen, ((int, fd), (const char *, mode)), OPENED, fd, mode)
TMPFILE(tmpfile)
TMPFILE(tmpfile64)

#define FREOPEN(symbol)                                                                        \
  WRAPPER(FILE *, symbol, (const char *path, const char *mode, FILE *stream)) {                \
    int fd = descriptor_of(stream);                                                            \
    RETURN_TIMED(freopen,                                                                      \
                 THEN(CLOSING(path ? fd : -1, NEXT(symbol)(path, mode, stream)), NAME_STREAM), \
                 descriptor_of(ret), ERRNO_IF(!ret), fd, FOPEN_FIELDS);                        \
  }

FREOPEN(freopen)
FREOPEN(freopen64)

WRAPPER(int, fclose, (FILE * stream)) {
  int fd = descriptor_of(stream);
  RETURN_TIMED(fclose, CLOSING(fd, NEXT(fclose)(stream)), ret, ERRNO_IF(ret == EOF), fd);
}

#define STREAM (FILE *, stream)
#define STREAM_FD descriptor_of(stream)
/* A short answer is no error at the end of the file. */
#define STREAM_ERROR(is_short) ERRNO_IF((is_short) && ferror_unlocked(stream))

#define ITEMS(event, symbol, ...)                                                     \
  ROW(event, size_t, symbol,                                                          \
      ((void *, items), ##__VA_ARGS__, (size_t, size), (size_t, nmemb), STREAM), ret, \
      STREAM_ERROR(size &&ret < nmemb), STREAM_FD, size, nmemb)

ITEMS(fread, fread)
ITEMS(fread, fread_unlocked)
ITEMS(fread, __fread_chk, (size_t, capacity))
ITEMS(fread, __fread_unlocked_chk, (size_t, capacity))
ITEMS(fwrite, fwrite)
ITEMS(fwrite, fwrite_unlocked)

#define FGETS(symbol, ...)                                                         \
  ROW(fgets, char *, symbol, ((char *, line), ##__VA_ARGS__, (int, size), STREAM), \
      ret ? (int64_t)strlen(ret) : -1, STREAM_ERROR(!ret), STREAM_FD)

FGETS(fgets)
FGETS(fgets_unlocked)
FGETS(__fgets_chk, (size_t, capacity))
FGETS(__fgets_unlocked_chk, (size_t, capacity))

#define GETLINE(event, symbol, ...)                                                            \
  ROW(event, ssize_t, symbol, ((char **, line), (size_t *, size), ##__VA_ARGS__, STREAM), ret, \
      STREAM_ERROR(ret < 0), STREAM_FD)

GETLINE(getline, getline)
GETLINE(getdelim, getdelim, (int, delimiter))
GETLINE(getdelim, __getdelim, (int, delimiter))

#define STDOUT_FD descriptor_of(stdout)

CALL(fputs, int, fputs, ((const char *, text), STREAM), STREAM_FD)
CALL(fputs, int, fputs_unlocked, ((const char *, text), STREAM), STREAM_FD)
CALL(puts, int, puts, ((const char *, text)), STDOUT_FD)
CALL(fflush, int, fflush, (STREAM), STREAM_FD)
CALL(fflush, int, fflush_unlocked, (STREAM), STREAM_FD)

/* A variadic function cannot pass its arguments on, so both forms make `call` with a va_list. */
#define PRINTF_WITH(call, event, symbol, v_symbol, list, fd_field)                    \
  EXPORTED(int, v_symbol, (PARAMETERS list, va_list rest)) {                          \
    __attribute__((unused)) const void *caller = CALLER;                              \
    RETURN_TIMED(v##event, call, ret, ERRNO_IF(ret == -1), fd_field);                 \
  }                                                                                   \
  static int timed_##symbol(const void *caller, PARAMETERS list, va_list rest) {      \
    RETURN_TIMED_FOR(caller, , false, event, call, ret, ERRNO_IF(ret < 0), fd_field); \
  }                                                                                   \
  EXPORTED(int, symbol, (PARAMETERS list, ...)) {                                     \
    va_list rest;                                                                     \
    va_start(rest, format);                                                           \
    int ret = timed_##symbol(CALLER, ARGUMENTS list, rest);                           \
    va_end(rest);                                                                     \
    return ret;                                                                       \
  }
#define PRINTF(event, symbol, v_symbol, list, fd_field) \
  FORWARDED(int, v_symbol, (PARAMETERS list, va_list)); \
  PRINTF_WITH(NEXT(v_symbol)(ARGUMENTS list, rest), event, symbol, v_symbol, list, fd_field)
#define DPRINTF(symbol, v_symbol, list, level)                                                 \
  PRINTF_WITH(print_to_descriptor(fd, level, format, rest, caller), dprintf, symbol, v_symbol, \
              list, fd)
#define FORMAT (const char *, format)
#define FORTIFIED (int, level), FORMAT

PRINTF(printf, printf, vprintf, (FORMAT), STDOUT_FD)
PRINTF(printf, __printf_chk, __vprintf_chk, (FORTIFIED), STDOUT_FD)
PRINTF(fprintf, fprintf, vfprintf, (STREAM, FORMAT), STREAM_FD)
PRINTF(fprintf, __fprintf_chk, __vfprintf_chk, (STREAM, FORTIFIED), STREAM_FD)
DPRINTF(dprintf, vdprintf, ((int, fd), FORMAT), NULL)
DPRINTF(__dprintf_chk, __vdprintf_chk, ((int, fd), FORTIFIED), &level)
