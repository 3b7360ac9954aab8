/* How a wrapper tells the runtime of a descriptor that it makes or closes, so that snapshots can
 * name it. These go around the real call, and so also run while the event is off. */
#pragma once

#include <fcntl.h>
#include <sched.h>

#include "libctftrace/lifecycle/descriptor_hooks.h"
#include "preload/events/acquired.h"
#include "preload/interpose/wrap.h"

/* The value of `call`, which `then` may use as `made`. */
#define THEN(call, then)     \
  ({                         \
    __auto_type made = call; \
    then;                    \
    made;                    \
  })
/* `then` runs only if the call gave a descriptor, or 0. */
#define IF_MADE(call, then) THEN(call, if (made >= 0) then)

#define CLOSING(fd, call)                         \
  ({                                              \
    uint64_t closing = ctftrace_hook_closing(fd); \
    __auto_type closed = call;                    \
    ctftrace_hook_closed(closing);                \
    closed;                                       \
  })

/* As CALL, for a function that makes descriptors. */
#define MAKES(event, symbol, list, then, ...)                                                  \
  WRAPPER(int, symbol, (PARAMETERS list)) {                                                    \
    RETURN_TIMED(event, IF_MADE(NEXT(symbol)(ARGUMENTS list), then), ret, ERRNO_IF(ret == -1), \
                 ##__VA_ARGS__);                                                               \
  }

#define LABELLED(what, label) ctftrace_hook_made((int)made, DESCRIPTOR_OTHER, what, label)
#define UNNAMED(what) LABELLED(what, NULL)

static inline void name_opened(int fd, int dirfd, const char *path, int flags) {
  ctftrace_hook_opened(fd, dirfd, path, (flags & O_TMPFILE) == O_TMPFILE ? "/(unnamed)" : "");
}

static inline void name_pair(const int *ends, enum descriptor_kind kind, const char *what) {
  ctftrace_hook_made(ends[0], kind, what, NULL);
  ctftrace_hook_made(ends[1], kind, what, NULL);
}

/* Before close_range(), which refuses unknown flags and may only mark descriptors. */
static inline void before_close_range(unsigned first, unsigned last, unsigned flags,
                                      const void *caller) {
  enum { UNSHARE = 1 << 1 };
  if (flags & UNSHARE)
    untrack(CLONE_FILES, true, caller);
  if (!(flags & ~UNSHARE))
    ctftrace_hook_closing_range(first, last);
}
