/* libc_proc: every way to copy a process. The event is the parent's; the child begins a trace. */
#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload/events/names.h"
#include "preload/events/processes.h"
#include "preload/follow/confinement.h"

USE_EVENTS(LIBC_PROCESS_EVENTS)

#define RETURN_IN_BOTH(caller, event, call, ...) \
  RETURN_TIMED_FOR(caller, , !ret, event, call, ret, ERRNO_IF(ret == -1), ##__VA_ARGS__)

/* `flags` are those of clone(). */
static void begin_copy(uint64_t flags) {
  ctftrace_hook_forked();
  untrack(flags, false, CALLER);
}

static long after_bare_fork(long ret, uint64_t flags) {
  if (!ret)
    begin_copy(flags);
  return ret;
}

WRAPPER(pid_t, fork, (void)) {
  RETURN_IN_BOTH(CALLER, fork, NEXT(fork)());
}

WRAPPER(pid_t, _Fork, (void)) {
  RETURN_IN_BOTH(CALLER, fork, after_bare_fork(NEXT(_Fork)(), 0));
}

static void name_terminal(pid_t child, const int *master, const void *caller) {
  if (child)
    name_acquired(*master, caller);
  for (int fd = 0; !child && fd <= STDERR_FILENO; fd++)
    name_acquired(fd, caller);
}

WRAPPER(pid_t, forkpty, (int *master, char *name, const void *modes, const void *size)) {
  RETURN_IN_BOTH(
      CALLER, fork,
      IF_MADE(NEXT(forkpty)(master, name, modes, size), name_terminal(made, master, CALLER)));
}

/* libc's own would copy and close the descriptor unseen. */
EXPORTED(int, login_tty, (int terminal)) {
  setsid();
  if (ioctl(terminal, TIOCSCTTY, NULL) < 0)
    return -1;
  for (int fd = 0; fd <= STDERR_FILENO; fd++)
    while (dup2(terminal, fd) < 0 && errno == EBUSY) {
    }
  if (terminal > STDERR_FILENO)
    close(terminal);
  return 0;
}

/* libc's own would end the parent unseen, which the trace would show as a kill. */
EXPORTED(int, daemon, (int keep_directory, int keep_descriptors)) {
  pid_t child = fork();
  if (child > 0)
    _exit(0);
  if (child < 0 || setsid() < 0)
    return -1;
  if (!keep_directory)
    (void)!chdir("/");
  if (keep_descriptors)
    return 0;
  int null = open("/dev/null", O_RDWR);
  if (null < 0)
    return -1;
  struct stat status;
  if (fstat(null, &status) || !S_ISCHR(status.st_mode)) {
    close(null);
    errno = ENODEV;
    return -1;
  }
  for (int fd = 0; fd <= STDERR_FILENO; fd++)
    dup2(null, fd);
  if (null > STDERR_FILENO)
    close(null);
  return 0;
}

/* With CLONE_PIDFD, the parent gets a descriptor of the child at `place`. */
static long after_clone(long ret, uint64_t flags, const int *place, const void *caller) {
  enum { PIDFD = 0x1000 };
  if (ret > 0 && flags & PIDFD && is_readable(place, sizeof *place))
    name_acquired(*place, caller);
  return ret;
}

/* A copy changes what it shares with its parent, unseen by that. A child in the same memory writes
 * its events among its parent's, which is right only if it is a thread like any other. */
static uint64_t untracked_by(uint64_t flags) {
  const uint64_t as_thread = CLONE_THREAD | CLONE_FILES | CLONE_FS;
  if (!(flags & CLONE_VM))
    return flags;
  return flags & CLONE_SETTLS || (flags & as_thread) == as_thread ? 0 : CLONE_FILES | CLONE_FS;
}

struct start {
  int (*routine)(void *);
  void *argument;
  uint64_t flags;
};

/* When the routine returns, libc makes the exit system call at once. */
static int run_copy(void *context) {
  const struct start *start = context;
  begin_copy(start->flags);
  int status = start->routine(start->argument);
  traced_exit(status, CALLER);
  return status;
}

WRAPPER(int, clone, (int (*routine)(void *), void *stack, int signed_flags, void *argument, ...)) {
  va_list rest;
  va_start(rest, argument);
  void *parent_tid = va_arg(rest, void *);
  void *tls = va_arg(rest, void *);
  void *child_tid = va_arg(rest, void *);
  va_end(rest);
  uint64_t flags = (unsigned)signed_flags;
  struct start start = {routine, argument, flags};
  untrack(untracked_by(flags), false, CALLER);
  if (routine && is_plain_copy(flags) && !thread_is_muted()) {
    routine = run_copy;
    argument = &start;
  } else if (!(flags & CLONE_SETTLS) && !thread_is_muted()) {
    (flags & CLONE_VFORK ? ctftrace_hook_vfork : ctftrace_hook_share_thread)();
  }
  RETURN_TIMED(clone,
               (int)after_clone(
                   NEXT(clone)(routine, stack, signed_flags, argument, parent_tid, tls, child_tid),
                   flags, parent_tid, CALLER),
               ret, ERRNO_IF(ret == -1), flags);
}

WRAPPER(int, unshare, (int flags)) {
  bool must_follow_up = before_confinement(SYS_unshare, flags, 0, 0);
  int ret = NEXT(unshare)(flags);
  if (must_follow_up)
    after_confinement(SYS_unshare);
  return after_unshare(ret, flags, CALLER);
}

FORWARDED(long, syscall, (long, ...));

long traced_raw_clone(long number, const long a[6], uint64_t flags, const void *caller) {
  const int *place =
      (const int *)(number == SYS_clone3 ? (uintptr_t)((uint64_t *)a[0])[1] : (uintptr_t)a[2]);
  untrack(untracked_by(flags), false, caller);
  RETURN_IN_BOTH(
      caller, clone,
      after_clone(after_bare_fork(NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]), flags),
                  flags, place, caller),
      flags);
}
