/* libc_io: the less common ways to move bytes, some of which libc makes with calls of its own. */
#include <aio.h>

#include "preload/events/io.h"
#include "preload/interpose/rare.h"

USE_RARE_EVENTS(LIBC_RARE_TRANSFER_EVENTS)

RARE(tee, ssize_t, tee, ((int, in_fd), (int, out_fd), (size_t, count), (unsigned, flags)), in_fd,
     out_fd, count)
RARE(vmsplice, ssize_t, vmsplice,
     ((int, fd), (const void *, parts), (size_t, iovcnt), (unsigned, flags)), fd, (int)iovcnt,
     is_read_end(fd))
RARE(eventfd_read, int, eventfd_read, ((int, fd), (uint64_t *, value)), fd,
     error ? 0 : sizeof *value)
RARE(eventfd_write, int, eventfd_write, ((int, fd), (uint64_t, value)), fd,
     error ? 0 : sizeof value)

#define MESSAGE (int, fd), (void *, bytes), (size_t, count)
#define DEADLINE (const void *, deadline)
#define RECEIVE(event, symbol, ...)                                                  \
  RARE(event, ssize_t, symbol, (MESSAGE, (unsigned *, priority), ##__VA_ARGS__), fd, \
       error ? 0 : ret)
#define SEND(event, symbol, ...) \
  RARE(event, int, symbol, (MESSAGE, (unsigned, priority), ##__VA_ARGS__), fd, error ? 0 : count)

RECEIVE(mq_receive, mq_receive)
RECEIVE(mq_timedreceive, mq_timedreceive, DEADLINE)
SEND(mq_send, mq_send)
SEND(mq_timedsend, mq_timedsend, DEADLINE)
TIME64(RECEIVE(mq_timedreceive, __mq_timedreceive_time64, DEADLINE))
TIME64(SEND(mq_timedsend, __mq_timedsend_time64, DEADLINE))

/* A thread of libc's own does the work. So a request is stamped before it is made, and its result
 * whenever the program asks. The fields used here lie alike in struct aiocb and struct aiocb64. */
#define START(event, symbol)                                                                    \
  WRAPPER(int, symbol, (struct aiocb * request)) {                                              \
    if (rare_is_on(RARE_SITE(event)))                                                           \
      write_rare_##event(CALLER, request->aio_fildes, request->aio_nbytes, (uintptr_t)request); \
    return NEXT(symbol)(request);                                                               \
  }

static void record_result(const struct aiocb *request, const void *caller) {
  int error = __atomic_load_n(&request->__error_code, __ATOMIC_ACQUIRE);
  if (error != EINPROGRESS && rare_is_on(RARE_SITE(aio_done)))
    write_rare_aio_done(caller, (uintptr_t)request, request->__return_value, error);
}

#define ASK(type, symbol)                                               \
  WRAPPER(type, symbol, (struct aiocb * request)) {                     \
    return THEN(NEXT(symbol)(request), record_result(request, CALLER)); \
  }

START(aio_read, aio_read)
START(aio_read, aio_read64)
START(aio_write, aio_write)
START(aio_write, aio_write64)
ASK(int, aio_error)
ASK(int, aio_error64)
ASK(ssize_t, aio_return)
ASK(ssize_t, aio_return64)
