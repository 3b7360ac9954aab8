/* libc_io: calls that move bytes through descriptors. */
#define PROVIDER libc_io
#include "preload/events/io.h"

#define BUFFER (int, fd), (void *, bytes), (size_t, count)
#define VECTOR (int, fd), (const void *, parts), (int, iovcnt)
#define CHECKED (size_t, capacity)
#define OFFSET (i64, offset, offset)
#define IOVCNT (i32, iovcnt, iovcnt)

CALL(read, ssize_t, read, (BUFFER), FD, COUNT)
CALL(read, ssize_t, __read_chk, (BUFFER, CHECKED), FD, COUNT)
CALL(write, ssize_t, write, (BUFFER), FD, COUNT)
CALL(pread, ssize_t, pread, (BUFFER, (long, offset)), FD, COUNT, OFFSET)
CALL(pread, ssize_t, pread64, (BUFFER, (off64_t, offset)), FD, COUNT, OFFSET)
CALL(pread, ssize_t, __pread_chk, (BUFFER, (long, offset), CHECKED), FD, COUNT, OFFSET)
CALL(pread, ssize_t, __pread64_chk, (BUFFER, (off64_t, offset), CHECKED), FD, COUNT, OFFSET)
CALL(pwrite, ssize_t, pwrite, (BUFFER, (long, offset)), FD, COUNT, OFFSET)
CALL(pwrite, ssize_t, pwrite64, (BUFFER, (off64_t, offset)), FD, COUNT, OFFSET)

CALL(readv, ssize_t, readv, (VECTOR), FD, IOVCNT)
CALL(writev, ssize_t, writev, (VECTOR), FD, IOVCNT)
CALL(preadv, ssize_t, preadv, (VECTOR, (long, offset)), FD, IOVCNT, OFFSET)
CALL(preadv, ssize_t, preadv64, (VECTOR, (off64_t, offset)), FD, IOVCNT, OFFSET)
CALL(pwritev, ssize_t, pwritev, (VECTOR, (long, offset)), FD, IOVCNT, OFFSET)
CALL(pwritev, ssize_t, pwritev64, (VECTOR, (off64_t, offset)), FD, IOVCNT, OFFSET)
CALL(preadv2, ssize_t, preadv2, (VECTOR, (long, offset), (int, flags)), FD, IOVCNT, OFFSET)
CALL(preadv2, ssize_t, preadv64v2, (VECTOR, (off64_t, offset), (int, flags)), FD, IOVCNT, OFFSET)
CALL(pwritev2, ssize_t, pwritev2, (VECTOR, (long, offset), (int, flags)), FD, IOVCNT, OFFSET)
CALL(pwritev2, ssize_t, pwritev64v2, (VECTOR, (off64_t, offset), (int, flags)), FD, IOVCNT, OFFSET)

#define SENDFILE ((int, out_fd), (int, in_fd), (void *, offset), (size_t, count))
#define SPLICE                                                                              \
  ((int, in_fd), (void *, in_offset), (int, out_fd), (void *, out_offset), (size_t, count), \
   (unsigned, flags))
#define BOTH_ENDS (i32, in_fd, in_fd), (i32, out_fd, out_fd)

CALL(sendfile, ssize_t, sendfile, SENDFILE, BOTH_ENDS, COUNT)
CALL(sendfile, ssize_t, sendfile64, SENDFILE, BOTH_ENDS, COUNT)
CALL(copy_file_range, ssize_t, copy_file_range, SPLICE, BOTH_ENDS, COUNT)
CALL(splice, ssize_t, splice, SPLICE, BOTH_ENDS, COUNT)

#define SEEK_FIELDS FD, OFFSET, (i32, whence, whence)

CALL(lseek, long, lseek, ((int, fd), (long, offset), (int, whence)), SEEK_FIELDS)
CALL(lseek, off64_t, lseek64, ((int, fd), (off64_t, offset), (int, whence)), SEEK_FIELDS)
CALL(fsync, int, fsync, ((int, fd)), FD)
CALL(fdatasync, int, fdatasync, ((int, fd)), FD)
CALL(flock, int, flock, ((int, fd), (int, operation)), FD, (i32, operation, operation))
