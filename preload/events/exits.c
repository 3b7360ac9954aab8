/* libc_proc: how a process ends, and how its parent learns of it. */
#include <stdlib.h>
#include <sys/wait.h>

#include "preload/events/processes.h"
#include "preload/interpose/wrap.h"

USE_EVENTS(LIBC_PROCESS_EVENTS)

#define EXIT_STATUS status & 0xff

static void record_exit(int status, void *unused) {
  (void)unused;
  RECORD(exit, EXIT_STATUS);
}

static int quick_status;

static void finish_quick_exit(void) {
  int status = quick_status;
  RECORD(quick_exit, EXIT_STATUS);
  ctftrace_hook_exit();
}

/* Handlers run in reverse, so these come after the program's. They also see a return from main,
 * and the exit() that libc calls for itself, as in err(). */
__attribute__((constructor)) static void watch_exit(void) {
  int saved = errno;
  on_exit(record_exit, NULL);
  at_quick_exit(finish_quick_exit);
  errno = saved;
}

WRAPPER(void, quick_exit, (int status)) {
  quick_status = status;
  NEXT(quick_exit)(status);
}

void traced_exit(int status, const void *caller) {
  if (thread_is_muted())
    return;
  RECORD_FOR(caller, _exit, EXIT_STATUS);
  ctftrace_hook_exit();
}

#define EXIT_AT_ONCE(symbol)            \
  WRAPPER(void, symbol, (int status)) { \
    traced_exit(status, CALLER);        \
    NEXT(symbol)(status);               \
  }

EXIT_AT_ONCE(_exit)
EXIT_AT_ONCE(_Exit)

static pid_t reaped(pid_t pid, const int *status) {
  if (pid > 0)
    ctftrace_hook_reaped(pid, *status);
  return pid;
}

/* The status is wanted even where the program does not ask for it. */
#define WAIT(event, symbol, list, pid_of, options_of)                                           \
  WRAPPER(pid_t, symbol, (PARAMETERS list)) {                                                   \
    int own_status = 0;                                                                         \
    status = status ? status : &own_status;                                                     \
    RETURN_TIMED(event, reaped(NEXT(symbol)(ARGUMENTS list), status), ret, ERRNO_IF(ret == -1), \
                 pid_of, options_of, ret > 0 ? *status : 0);                                    \
  }

WAIT(wait, wait, ((int *, status)), -1, 0)
WAIT(waitpid, waitpid, ((pid_t, pid), (int *, status), (int, options)), pid, options)

#define WITH_USAGE (int *, status), (int, options), (void *, usage)

WAIT(wait3, wait3, (WITH_USAGE), -1, options)
WAIT(wait4, wait4, ((pid_t, pid), WITH_USAGE), pid, options)
TIME64(WAIT(wait3, __wait3_time64, (WITH_USAGE), -1, options))
TIME64(WAIT(wait4, __wait4_time64, ((pid_t, pid), WITH_USAGE), pid, options))

static int status_of(const siginfo_t *child) {
  switch (child->si_code) {
  case CLD_EXITED:
    return W_EXITCODE(child->si_status, 0);
  case CLD_KILLED:
    return child->si_status;
  case CLD_DUMPED:
    return child->si_status | WCOREFLAG;
  case CLD_CONTINUED:
    return __W_CONTINUED;
  default:
    return W_STOPCODE(child->si_status);
  }
}

static int reaped_by_id(int ret, const siginfo_t *child, int options) {
  if (!ret && child->si_pid && !(options & WNOWAIT))
    ctftrace_hook_reaped(child->si_pid, status_of(child));
  return ret;
}

WRAPPER(int, waitid, (idtype_t type, id_t id, siginfo_t *child, int options)) {
  siginfo_t own_child;
  child = child ? child : &own_child;
  RETURN_TIMED(waitid, reaped_by_id(NEXT(waitid)(type, id, child, options), child, options),
               error ? -1 : child->si_pid, ERRNO_IF(ret == -1),
               type == P_PID    ? (int)id
               : type == P_PGID ? -(int)id
                                : -1,
               options, error || !child->si_pid ? 0 : status_of(child));
}

CALL(kill, int, kill, ((pid_t, pid), (int, signal)), pid, signal)
