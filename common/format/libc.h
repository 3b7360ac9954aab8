/* What the preload library's events and their fields mean. libc_events.h has the table. */
#pragma once

#include <stdbool.h>
#include <string.h>

enum libc_provider {
  LIBC_MEM,
  LIBC_IO,
  LIBC_NET,
  LIBC_LOCK,
  LIBC_THREAD,
  LIBC_PROC,
  LIBC_DL,
  LIBC_FUNC
};

/* What a call does. Where an action names fields, each of its events has them. */
enum libc_action {
  LIBC_ACTION_OTHER,

  LIBC_ACTION_ALLOCATE,
  LIBC_ACTION_REALLOCATE,
  LIBC_ACTION_FREE,
  LIBC_ACTION_SAMPLE,      /* In place of those three, where the heap is sampled. */
  LIBC_ACTION_FREE_SAMPLE, /* `id` is the sample's. */
  LIBC_ACTION_MAP,
  LIBC_ACTION_REMAP,
  LIBC_ACTION_UNMAP,           /* With an `error`, it takes back the event before it. */
  LIBC_ACTION_OTHER_ALLOCATOR, /* The program's malloc is not the wrapper. */

  LIBC_ACTION_INHERITED,    /* `fd` was open when the program started. */
  LIBC_ACTION_ACQUIRED,     /* `fd` is new, and `path` is the kernel's name for it. */
  LIBC_ACTION_OPEN,         /* Opens `path`. */
  LIBC_ACTION_REOPEN,       /* Closes `fd`, and opens `path`. */
  LIBC_ACTION_OPEN_SHARED,  /* `path` names a shared memory object. */
  LIBC_ACTION_OPEN_UNNAMED, /* Makes a descriptor for something that has no path. */
  LIBC_ACTION_PIPE,
  LIBC_ACTION_DUP,
  LIBC_ACTION_FCNTL,
  LIBC_ACTION_CLOSE,
  LIBC_ACTION_CLOSE_RANGE,
  LIBC_ACTION_READ,
  LIBC_ACTION_WRITE,
  LIBC_ACTION_WRITE_BUFFER, /* A stream empties its buffer. */
  LIBC_ACTION_TRANSFER,     /* Reads `in_fd`, unless it only makes a "copy", and writes `out_fd`. */
  LIBC_ACTION_READ_OR_WRITE, /* As `reads` says. */
  LIBC_ACTION_START_READ,    /* Of the request `id`, before the call. */
  LIBC_ACTION_START_WRITE,
  LIBC_ACTION_FINISH, /* The result of the request `id`, which may be told more than once. */
  LIBC_ACTION_STREAM, /* Uses a stream, whose reads and writes are events of their own. */
  LIBC_ACTION_SYMLINK,
  LIBC_ACTION_CHDIR,
  LIBC_ACTION_FCHDIR,
  LIBC_ACTION_RENAME,
  LIBC_ACTION_UNTRACKED, /* `flags` has CLONE_FILES, CLONE_FS or both. */

  LIBC_ACTION_SOCKET,
  LIBC_ACTION_SOCKET_PAIR,
  LIBC_ACTION_BIND,
  LIBC_ACTION_CONNECT,
  LIBC_ACTION_ACCEPT,

  LIBC_ACTION_LOCK_WAIT, /* Waits for `lock`, which another thread holds. */
  LIBC_ACTION_IDLE_WAIT, /* Waits because there is nothing to do. */
  LIBC_ACTION_THREAD_START,
  LIBC_ACTION_THREAD_END,

  LIBC_ACTION_FORK,
  LIBC_ACTION_CLONE,
  LIBC_ACTION_VFORK,
  LIBC_ACTION_SPAWN,
  LIBC_ACTION_EXEC,
  LIBC_ACTION_POPEN,
  LIBC_ACTION_PCLOSE,
  LIBC_ACTION_WAIT_CHILD,
  LIBC_ACTION_SPAWN_PATH, /* A later spawn may fail on `path`. */
  LIBC_ACTION_EXIT,

  LIBC_ACTION_LOAD,    /* Has failed if `handle` is 0. */
  LIBC_ACTION_LOOK_UP, /* Of `node` and `service`. */

  LIBC_ACTION_FUNCTION_ENTRY,
  LIBC_ACTION_FUNCTION_EXIT,
  LIBC_ACTIONS
};

/* Whether each call with that action makes a descriptor, if it succeeds. */
#define LIBC_MAKES_DESCRIPTOR(action)                                       \
  (((action) >= LIBC_ACTION_ACQUIRED && (action) <= LIBC_ACTION_DUP) ||     \
   (action) == LIBC_ACTION_SOCKET || (action) == LIBC_ACTION_SOCKET_PAIR || \
   (action) == LIBC_ACTION_ACCEPT || (action) == LIBC_ACTION_POPEN)

/* What a field holds. Flags, modes and codes have the values of the machine that recorded. */
enum libc_meaning {
  LIBC_MEANS_NUMBER, /* Nothing more than its name says. */
  LIBC_MEANS_TEXT,
  LIBC_MEANS_FLAGS, /* Bits that only this call knows. */
  LIBC_MEANS_ERRNO,
  LIBC_MEANS_NANOSECONDS,
  LIBC_MEANS_BYTES,
  LIBC_MEANS_OFFSET,
  LIBC_MEANS_ADDRESS,
  LIBC_MEANS_CODE_ADDRESS,

  LIBC_MEANS_FD,
  LIBC_MEANS_NEW_FD, /* One that the call made, or -1. */
  LIBC_MEANS_DIRFD,  /* Where the next path starts if it is relative, or AT_FDCWD. */
  LIBC_MEANS_PATH,
  LIBC_MEANS_OPEN_FLAGS,       /* O_*, with an access mode. */
  LIBC_MEANS_DESCRIPTOR_FLAGS, /* O_*, without one. */
  LIBC_MEANS_AT_FLAGS,
  LIBC_MEANS_RENAME_FLAGS,
  LIBC_MEANS_FILE_MODE,
  LIBC_MEANS_ACCESS_MODE, /* R_OK and the like. */
  LIBC_MEANS_FCNTL_COMMAND,
  LIBC_MEANS_IOCTL_REQUEST,
  LIBC_MEANS_WHENCE,
  LIBC_MEANS_FLOCK_OPERATION,
  LIBC_MEANS_PROTECTION,
  LIBC_MEANS_MAP_FLAGS,
  LIBC_MEANS_MOUNT_FLAGS,   /* MS_*. */
  LIBC_MEANS_UNMOUNT_FLAGS, /* MNT_*. */
  LIBC_MEANS_INOTIFY_MASK,
  LIBC_MEANS_RESOLVE_FLAGS, /* Of openat2(). */

  LIBC_MEANS_SOCKET_DOMAIN,
  LIBC_MEANS_SOCKET_TYPE,
  LIBC_MEANS_SOCKET_FLAGS,
  LIBC_MEANS_SOCKET_ADDRESS, /* As text. */
  LIBC_MEANS_SOCKET_LEVEL,
  LIBC_MEANS_SOCKET_OPTION, /* Of the level in the field before it. */
  LIBC_MEANS_MESSAGE_FLAGS,
  LIBC_MEANS_SHUTDOWN_MODE,
  LIBC_MEANS_EPOLL_OPERATION,
  LIBC_MEANS_LOOKUP_ERROR, /* EAI_*. */

  LIBC_MEANS_FUTEX_OPERATION,
  LIBC_MEANS_THREAD, /* A pthread_t. */
  LIBC_MEANS_PID,
  LIBC_MEANS_USER_ID, /* For this and the next, -1 asks for no change. */
  LIBC_MEANS_GROUP_ID,
  LIBC_MEANS_SIGNAL,
  LIBC_MEANS_COMMAND,
  LIBC_MEANS_CLONE_FLAGS,
  LIBC_MEANS_WAIT_OPTIONS,
  LIBC_MEANS_WAIT_STATUS,
  LIBC_MEANS_EXIT_CODE,
  LIBC_MEANS_DLOPEN_FLAGS,
};

/* What follows a socket's own address in its name. */
#define LOCAL_SUFFIX " (local)"

/* Whether the text of a socket's address is a path that does not start at the root. */
static inline bool is_relative_address(const char *text) {
  bool is_ipv4 = !text[strspn(text, "0123456789.:")] && strchr(text, ':');
  return !strchr("/@[", *text) && !is_ipv4 && strncmp(text, "family ", strlen("family ")) != 0;
}

struct libc_field {
  const char *name;
  enum libc_meaning meaning;
};

struct libc_event {
  const char *name; /* Without the provider. */
  enum libc_provider provider;
  enum libc_action action;
  const char *object;              /* What is waited for or made, such as "mutex"; or NULL. */
  const struct libc_field *fields; /* The last has no name. */
};

/* The row for a name such as "libc_io:open", or NULL if it is not of the preload library's
 * providers. An event that a later release added gets a row with no name and no fields. */
const struct libc_event *libc_event_named(const char *full_name);
