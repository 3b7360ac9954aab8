/* Changes of user, root, namespace and seccomp filter. No events: the runtime has to prepare for
 * each of them, whether the program calls libc's function or syscall(). */
#include "preload/follow/confinement.h"

#include <linux/seccomp.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/prctl.h>

#include "preload/interpose/wrap.h"

/* The kernel grants these only to a process with one thread. For CLONE_NEWPID, only gVisor asks
 * that. */
#define NEEDS_ONE_THREAD (CLONE_NEWUSER | CLONE_NEWPID | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM)

static void before_seccomp(bool is_strict, bool is_filter, long filter, bool all_threads) {
  /* libseccomp finds out what the kernel offers with a NULL filter, which installs nothing. */
  if (is_strict || (is_filter && filter))
    ctftrace_hook_seccomp(is_strict ? NULL : (const struct sock_fprog *)filter, all_threads);
}

/* libc repeats each change of user or group in every thread, and aborts if their results differ. So
 * once a thread has changed rights of its own, the consumer must not be there for that. */
static bool rights_may_differ;

static void note_own_rights(void) {
  __atomic_store_n(&rights_may_differ, true, __ATOMIC_RELAXED);
}

bool before_confinement(long number, long a, long b, long c) {
  if (thread_is_muted())
    return false;
  switch (number) {
  case SYS_unshare:
  case SYS_setns:
    ctftrace_hook_settle();
    if (number == SYS_unshare && !(a & NEEDS_ONE_THREAD))
      return false;
    ctftrace_hook_step_aside();
    return true;
  case SYS_prctl:
    if ((int)a == PR_SET_SECCOMP)
      before_seccomp(b == SECCOMP_MODE_STRICT, b == SECCOMP_MODE_FILTER, c, false);
    if ((int)a == PR_SET_KEEPCAPS || (int)a == PR_SET_SECUREBITS)
      note_own_rights();
    return (int)a == PR_SET_NAME;
  case SYS_seccomp:
    before_seccomp((int)a == SECCOMP_SET_MODE_STRICT && !(int)b && !c,
                   (int)a == SECCOMP_SET_MODE_FILTER, c, b & SECCOMP_FILTER_FLAG_TSYNC);
    return false;
  case SYS_setuid:
  case SYS_setreuid:
  case SYS_setresuid:
  case SYS_setfsuid:
  case SYS_setgid:
  case SYS_setregid:
  case SYS_setresgid:
  case SYS_setfsgid:
  case SYS_setgroups:
#ifdef SYS_setuid32
  case SYS_setuid32:
  case SYS_setreuid32:
  case SYS_setresuid32:
  case SYS_setfsuid32:
  case SYS_setgid32:
  case SYS_setregid32:
  case SYS_setresgid32:
  case SYS_setfsgid32:
  case SYS_setgroups32:
#endif
  case SYS_capset:
    note_own_rights();
    ctftrace_hook_confine_thread();
    return false;
  case SYS_landlock_restrict_self:
    ctftrace_hook_confine_thread();
    return false;
  case SYS_chroot:
  case SYS_pivot_root:
    ctftrace_hook_settle();
    return false;
  default:
    return false;
  }
}

void after_confinement(long number) {
  if (number == SYS_prctl)
    ctftrace_hook_thread_renamed();
  else
    ctftrace_hook_step_back();
}

#define RETURN_CONFINED(number, a, b, c, call)                 \
  do {                                                         \
    bool must_follow_up = before_confinement(number, a, b, c); \
    int ret = call;                                            \
    if (must_follow_up)                                        \
      after_confinement(number);                               \
    return ret;                                                \
  } while (0)

WRAPPER(int, setns, (int fd, int type)) {
  RETURN_CONFINED(SYS_setns, fd, type, 0, NEXT(setns)(fd, type));
}

#define PRCTL(symbol)                                                                             \
  WRAPPER(int, symbol, (int option, ...)) {                                                       \
    va_list rest;                                                                                 \
    va_start(rest, option);                                                                       \
    long a[4];                                                                                    \
    for (int i = 0; i < 4; i++)                                                                   \
      a[i] = va_arg(rest, long);                                                                  \
    va_end(rest);                                                                                 \
    RETURN_CONFINED(SYS_prctl, option, a[0], a[1], NEXT(symbol)(option, a[0], a[1], a[2], a[3])); \
  }

PRCTL(prctl)
TIME64(PRCTL(__prctl_time64))

WRAPPER(int, capset, (void *header, const void *data)) {
  RETURN_CONFINED(SYS_capset, 0, 0, 0, NEXT(capset)(header, data));
}

bool before_change_in_all_threads(void) {
  if (thread_is_muted())
    return false;
  ctftrace_hook_settle();
  if (!__atomic_load_n(&rights_may_differ, __ATOMIC_RELAXED))
    return false;
  ctftrace_hook_step_aside();
  return true;
}
