/* libc_io: calls that move bytes through descriptors. */
#include "preload/interpose/wrap.h"

USE_EVENTS(LIBC_TRANSFER_EVENTS)

#define BUFFER (int, fd), (void *, bytes), (size_t, count)
#define VECTOR (int, fd), (const void *, parts), (int, iovcnt)
#define CHECKED (size_t, capacity)

CALL(read, ssize_t, read, (BUFFER), fd, count)
CALL(read, ssize_t, __read_chk, (BUFFER, CHECKED), fd, count)
CALL(write, ssize_t, write, (BUFFER), fd, count)
CALL(pread, ssize_t, pread, (BUFFER, (long, offset)), fd, count, offset)
CALL(pread, ssize_t, pread64, (BUFFER, (off64_t, offset)), fd, count, offset)
CALL(pread, ssize_t, __pread_chk, (BUFFER, (long, offset), CHECKED), fd, count, offset)
CALL(pread, ssize_t, __pread64_chk, (BUFFER, (off64_t, offset), CHECKED), fd, count, offset)
CALL(pwrite, ssize_t, pwrite, (BUFFER, (long, offset)), fd, count, offset)
CALL(pwrite, ssize_t, pwrite64, (BUFFER, (off64_t, offset)), fd, count, offset)

CALL(readv, ssize_t, readv, (VECTOR), fd, iovcnt)
CALL(writev, ssize_t, writev, (VECTOR), fd, iovcnt)
CALL(preadv, ssize_t, preadv, (VECTOR, (long, offset)), fd, iovcnt, offset)
CALL(preadv, ssize_t, preadv64, (VECTOR, (off64_t, offset)), fd, iovcnt, offset)
CALL(pwritev, ssize_t, pwritev, (VECTOR, (long, offset)), fd, iovcnt, offset)
CALL(pwritev, ssize_t, pwritev64, (VECTOR, (off64_t, offset)), fd, iovcnt, offset)
CALL(preadv2, ssize_t, preadv2, (VECTOR, (long, offset), (int, flags)), fd, iovcnt, offset)
CALL(preadv2, ssize_t, preadv64v2, (VECTOR, (off64_t, offset), (int, flags)), fd, iovcnt, offset)
CALL(pwritev2, ssize_t, pwritev2, (VECTOR, (long, offset), (int, flags)), fd, iovcnt, offset)
CALL(pwritev2, ssize_t, pwritev64v2, (VECTOR, (off64_t, offset), (int, flags)), fd, iovcnt, offset)

#define SENDFILE ((int, out_fd), (int, in_fd), (void *, offset), (size_t, count))
#define SPLICE                                                                              \
  ((int, in_fd), (void *, in_offset), (int, out_fd), (void *, out_offset), (size_t, count), \
   (unsigned, flags))

CALL(sendfile, ssize_t, sendfile, SENDFILE, in_fd, out_fd, count)
CALL(sendfile, ssize_t, sendfile64, SENDFILE, in_fd, out_fd, count)
CALL(copy_file_range, ssize_t, copy_file_range, SPLICE, in_fd, out_fd, count)
CALL(splice, ssize_t, splice, SPLICE, in_fd, out_fd, count)

CALL(lseek, long, lseek, ((int, fd), (long, offset), (int, whence)), fd, offset, whence)
CALL(lseek, off64_t, lseek64, ((int, fd), (off64_t, offset), (int, whence)), fd, offset, whence)
CALL(fsync, int, fsync, ((int, fd)), fd)
CALL(fdatasync, int, fdatasync, ((int, fd)), fd)
CALL(flock, int, flock, ((int, fd), (int, operation)), fd, operation)
