/* syscall(): the raw calls that matter to the runtime, and the busiest ones. raw_calls.c has the
 * rest. They give the events of the functions that they stand for. */
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>

#include "preload/events/io.h"
#include "preload/events/memory.h"
#include "preload/events/processes.h"
#include "preload/events/raw_calls.h"

USE_EVENTS(LIBC_TRANSFER_EVENTS)
USE_EVENTS(LIBC_LOCK_EVENTS)

FORWARDED(long, syscall, (long, ...));

#define FORWARD NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5])
#define RETURN_RAW(event, call, ...) \
  RETURN_TIMED_FOR(caller, , false, event, call, ret, ERRNO_IF(ret == -1), __VA_ARGS__)

static long raw_transfer(long number, const long *a, const void *caller) {
  int fd = (int)a[0];
  size_t count = a[2];
  if (number == SYS_read)
    RETURN_RAW(read, FORWARD, fd, count);
  RETURN_RAW(write, FORWARD, fd, count);
}

static long raw_futex(long number, const long *a, const void *caller) {
  int operation = (int)a[1] & FUTEX_CMD_MASK;
  if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET && operation != FUTEX_LOCK_PI)
    return FORWARD;
  /* EAGAIN: the word had already changed, so there was no wait. */
  RETURN_TIMED_FOR(caller, , error == EAGAIN, futex, FORWARD, ret, ERRNO_IF(ret == -1),
                   (void *)a[0], operation);
}

static long raw_clone(long number, const long *a, const void *caller) {
  uint64_t flags = SIGCHLD;
  if (number == SYS_clone3)
    flags = is_readable((void *)a[0], 2 * sizeof flags) ? *(uint64_t *)a[0] : CLONE_VM;
#ifdef __s390__
  else if (number == SYS_clone)
    flags = (unsigned long)a[1];
#else
  else if (number == SYS_clone)
    flags = (unsigned long)a[0];
#endif
  return is_plain_copy(flags) ? traced_raw_clone(number, a, flags, caller) : FORWARD;
}

static long raw_exec(long number, const long *a, const void *caller) {
  bool is_at = number == SYS_execveat;
  struct program program = {is_at ? (int)a[0] : AT_FDCWD, (const char *)a[is_at],
                            is_at ? (int)a[4] : 0, false};
  return traced_exec(is_at ? EXECVEAT : EXECVE, &program, (char *const *)a[is_at + 1],
                     (char *const *)a[is_at + 2], caller);
}

static long raw_exit(long number, const long *a, const void *caller) {
  if (number == SYS_exit_group || ctftrace_hook_thread_leaves())
    traced_exit((int)a[0], caller);
  return FORWARD;
}

EXPORTED(long, syscall, (long number, ...)) {
  va_list rest;
  va_start(rest, number);
  long a[6];
  for (int i = 0; i < 6; i++)
    a[i] = va_arg(rest, long);
  va_end(rest);
  if (thread_is_muted() || ctftrace_hook_is_runtime(CALLER))
    return FORWARD;
  switch (number) {
  case SYS_read:
  case SYS_write:
    return raw_transfer(number, a, CALLER);
#ifdef SYS_futex_time64
  case SYS_futex_time64:
#endif
  case SYS_futex:
    return raw_futex(number, a, CALLER);
#ifdef SYS_mmap
  case SYS_mmap:
#endif
#ifdef SYS_mmap2
  case SYS_mmap2:
#endif
  case SYS_mremap:
  case SYS_munmap:
    return traced_raw_mapping(number, a, CALLER);
#ifdef SYS_fork
  case SYS_fork:
#endif
  case SYS_clone:
  case SYS_clone3:
    return raw_clone(number, a, CALLER);
  case SYS_execve:
  case SYS_execveat:
    return raw_exec(number, a, CALLER);
  case SYS_rt_sigaction:
  case SYS_rt_sigprocmask:
  case SYS_sigaltstack:
    return ctftrace_hook_signal_call(number, a);
  case SYS_exit:
  case SYS_exit_group:
    return raw_exit(number, a, CALLER);
  default:
    return traced_raw_call(number, a, CALLER);
  }
}
