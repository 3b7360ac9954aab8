/* libc_io: the less common ways to come by a descriptor, and the names of shared objects. */
#include <stdarg.h>

#include "preload/events/io.h"
#include "preload/events/streams.h"
#include "preload/interpose/rare.h"

USE_RARE_EVENTS(LIBC_SPECIAL_DESCRIPTOR_EVENTS)

#define ACQUIRED name_acquired(made, CALLER)
#define FLAGS (unsigned, flags)

RARE_MAKES_AT("GLIBC_2.43", openat2, (NAMED_AT, (const struct how *, how), (size_t, size)),
              name_opened(made, dirfd, path, (int)how->flags), dirfd, PATH, HOW_FIELDS(how))
RARE_MAKES(open_by_handle_at, open_by_handle_at, ((int, fd), (void *, handle), FLAGS), ACQUIRED, fd,
           flags)
RARE_MAKES_AT("GLIBC_2.36", pidfd_open, ((pid_t, pid), FLAGS), UNNAMED("pidfd"), pid, flags)
RARE_MAKES_AT("GLIBC_2.36", pidfd_getfd, ((int, fd), (int, target_fd), FLAGS), ACQUIRED, fd,
              target_fd)
RARE_MAKES(fanotify_init, fanotify_init, (FLAGS, (unsigned, open_flags)), UNNAMED("fanotify"),
           flags)

#define MASTER "/dev/ptmx"

RARE_MAKES(posix_openpt, posix_openpt, (FLAGS), name_opened(made, AT_FDCWD, MASTER, 0), MASTER,
           flags)
RARE_MAKES(getpt, getpt, ((void, )), name_opened(made, AT_FDCWD, MASTER, 0), MASTER, O_RDWR)
RARE_MAKES(openpty, openpty,
           ((int *, master), (int *, slave), (char *, name), (void *, modes), (void *, size)),
           (name_acquired(*master, CALLER), name_acquired(*slave, CALLER)), error ? -1 : *master,
           error ? -1 : *slave)

WRAPPER(FILE *, setmntent, (const char *path, const char *mode)) {
  RETURN_RARE(setmntent,
              THEN(NEXT(setmntent)(path, mode),
                   if (made) name_opened(descriptor_of(made), AT_FDCWD, path, 0)),
              descriptor_of(ret), ERRNO_IF(!ret), PATH, mode);
}

WRAPPER(int, endmntent, (FILE * stream)) {
  int fd = descriptor_of(stream);
  RETURN_RARE(endmntent, CLOSING(fd, NEXT(endmntent)(stream)), ret, 0, fd);
}

/* Declares `mode` and `last`, which follow `flags` only with O_CREAT. */
#define CREATION_ARGUMENTS(type) \
  mode_t mode = 0;               \
  type last = 0;                 \
  if (flags & O_CREAT) {         \
    va_list rest;                \
    va_start(rest, flags);       \
    mode = va_arg(rest, mode_t); \
    last = va_arg(rest, type);   \
    va_end(rest);                \
  }

WRAPPER(int, mq_open, (const char *name, int flags, ...)) {
  CREATION_ARGUMENTS(void *)
  RETURN_RARE(mq_open, IF_MADE(NEXT(mq_open)(name, flags, mode, last), LABELLED("queue", name)),
              ret, ERRNO_IF(ret == -1), NAME, flags, mode);
}

RARE_MAKES(mq_open, __mq_open_2, ((const char *, name), FLAGS), LABELLED("queue", name), NAME,
           flags, 0)

WRAPPER(int, mq_close, (int fd)) {
  RETURN_RARE(mq_close, CLOSING(fd, NEXT(mq_close)(fd)), ret, ERRNO_IF(ret == -1), fd);
}

WRAPPER(void *, sem_open, (const char *name, int flags, ...)) {
  CREATION_ARGUMENTS(unsigned)
  RETURN_RARE(sem_open, NEXT(sem_open)(name, flags, mode, last), ret ? 0 : -1, ERRNO_IF(!ret), NAME,
              flags, mode);
}

RARE(shm_unlink, int, shm_unlink, ((const char *, name)), NAME)
RARE(sem_unlink, int, sem_unlink, ((const char *, name)), NAME)
RARE(mq_unlink, int, mq_unlink, ((const char *, name)), NAME)
RARE_ROW(catopen, intptr_t, catopen, ((const char *, name), FLAGS), ret == -1 ? -1 : 0,
         ERRNO_IF(ret == -1), NAME)
