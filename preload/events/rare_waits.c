/* The less common calls in which a thread can wait for long: for a signal, a disk, a file lock, a
 * name server, or System V's semaphores and queues. */
#include <netdb.h>

#include "preload/events/addresses.h"
#include "preload/events/names.h"
#include "preload/follow/program.h"
#include "preload/interpose/rare.h"

USE_RARE_EVENTS(LIBC_RARE_WAIT_EVENTS)

#define LOCKF(symbol, offset_type)                                                \
  RARE_MAKES(lockf, symbol, ((int, fd), (int, operation), (offset_type, length)), \
             note_record_lock(fd), fd, operation, length)
#define RANGE(offset_type) (offset_type, offset), (offset_type, length)
#define ALLOCATE(suffix, offset_type)                                                           \
  RARE(fallocate, int, fallocate##suffix, ((int, fd), (int, mode), RANGE(offset_type)), fd,     \
       offset, length)                                                                          \
  RARE_ROW(posix_fallocate, int, posix_fallocate##suffix, ((int, fd), RANGE(offset_type)), ret, \
           ret, fd, offset, length)

LOCKF(lockf, long)
LOCKF(lockf64, int64_t)
ALLOCATE(, long)
ALLOCATE(64, int64_t)
RARE(sync_file_range, int, sync_file_range, ((int, fd), RANGE(int64_t), (unsigned, flags)), fd,
     offset, length)
RARE(syncfs, int, syncfs, ((int, fd)), fd)
RARE(tcdrain, int, tcdrain, ((int, fd)), fd)
RARE(msync, int, msync, ((void *, start), (size_t, size), (int, flags)), size, flags)

FORWARDED(void, sync, (void));

ALWAYS_INLINE int timed_sync(void) {
  RETURN_RARE(sync, (NEXT(sync)(), 0), ret, 0);
}

EXPORTED(void, sync, (void)) {
  timed_sync();
}

#define TIMEOUT (const void *, timeout)
#define REQUESTS ((const void *, requests), (int, count), TIMEOUT)

RARE(aio_suspend, int, aio_suspend, REQUESTS)
RARE(aio_suspend, int, aio_suspend64, REQUESTS)
RARE_ROW(gai_suspend, int, gai_suspend, REQUESTS, ret, ERRNO_IF(ret == EAI_SYSTEM))
TIME64(RARE(aio_suspend, int, __aio_suspend_time64, REQUESTS))
TIME64(RARE_ROW(gai_suspend, int, __gai_suspend_time64, REQUESTS, ret, ERRNO_IF(ret == EAI_SYSTEM)))

WRAPPER(int, getnameinfo,
        (const void *address, socklen_t size, char *node, socklen_t node_size, char *service,
         socklen_t service_size, int flags)) {
  char text[ADDRESS_TEXT];
  RETURN_RARE(getnameinfo,
              NEXT(getnameinfo)(address, size, node, node_size, service, service_size, flags), ret,
              ERRNO_IF(ret == EAI_SYSTEM), given_address(text, ret, address, size));
}

#define OPERATIONS (int, id), (void *, operations), (size_t, count)
#define MESSAGE (int, id), (void *, message), (size_t, size)

RARE(semop, int, semop, (OPERATIONS), id)
RARE(semtimedop, int, semtimedop, (OPERATIONS, TIMEOUT), id)
RARE(msgsnd, int, msgsnd, (MESSAGE, (int, flags)), id)
RARE(msgrcv, ssize_t, msgrcv, (MESSAGE, (long, type), (int, flags)), id)
TIME64(RARE(semtimedop, int, __semtimedop64, (OPERATIONS, TIMEOUT), id))

#define SIGNALS (const sigset_t *, signals)
#define WITH_INFO SIGNALS, (void *, info)

RARE(pause, int, pause, ((void, )))
RARE(sigpause, int, sigpause, ((int, mask)))
RARE(sigpause, int, __xpg_sigpause, ((int, signal)))
RARE(sigsuspend, int, sigsuspend, (SIGNALS))
RARE_ROW(sigwait, int, sigwait, (SIGNALS, (int *, signal)), ret, ret, ret ? 0 : *signal)
RARE(sigwaitinfo, int, sigwaitinfo, (WITH_INFO), error ? 0 : ret)
RARE(sigtimedwait, int, sigtimedwait, (WITH_INFO, TIMEOUT), error ? 0 : ret)
TIME64(RARE(sigtimedwait, int, __sigtimedwait64, (WITH_INFO, TIMEOUT), error ? 0 : ret))
