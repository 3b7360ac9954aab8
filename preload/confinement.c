/* Changes of user, root, namespace and seccomp filter. No events: the runtime has to prepare for
 * each of them, whether the program calls libc's function or syscall(). */
#include "preload/confinement.h"

#include <linux/seccomp.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/prctl.h>

#include "preload/support/wrap.h"

/* The kernel grants these only to a process with one thread. */
#define NEEDS_ONE_THREAD (CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM)

static void before_seccomp(bool is_strict, bool is_filter, long filter, bool all_threads) {
  /* libseccomp finds out what the kernel offers with a NULL filter, which installs nothing. */
  if (is_strict || (is_filter && filter))
    ctftrace_hook_seccomp(is_strict ? NULL : (const struct sock_fprog *)filter, all_threads);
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
    return (int)a == PR_SET_NAME;
  case SYS_seccomp:
    before_seccomp((int)a == SECCOMP_SET_MODE_STRICT && !(int)b && !c,
                   (int)a == SECCOMP_SET_MODE_FILTER, c, b & SECCOMP_FILTER_FLAG_TSYNC);
    return false;
  case SYS_setuid:
  case SYS_setreuid:
  case SYS_setresuid:
  case SYS_setfsuid:
#ifdef SYS_setuid32
  case SYS_setuid32:
  case SYS_setreuid32:
  case SYS_setresuid32:
  case SYS_setfsuid32:
#endif
  case SYS_capset:
  case SYS_chroot:
  case SYS_pivot_root:
  case SYS_landlock_restrict_self:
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

#define RETURN_CONFINED(number, a, b, c, call)       \
  do {                                               \
    bool told = before_confinement(number, a, b, c); \
    int ret = call;                                  \
    if (told)                                        \
      after_confinement(number);                     \
    return ret;                                      \
  } while (0)

WRAPPER(int, unshare, (int flags)) {
  RETURN_CONFINED(SYS_unshare, flags, 0, 0, NEXT(unshare)(flags));
}

WRAPPER(int, setns, (int fd, int type)) {
  RETURN_CONFINED(SYS_setns, fd, type, 0, NEXT(setns)(fd, type));
}

WRAPPER(int, prctl, (int option, ...)) {
  va_list rest;
  va_start(rest, option);
  long a[4];
  for (int i = 0; i < 4; i++)
    a[i] = va_arg(rest, long);
  va_end(rest);
  RETURN_CONFINED(SYS_prctl, option, a[0], a[1], NEXT(prctl)(option, a[0], a[1], a[2], a[3]));
}

#define LOSES_ACCESS(symbol, ...)                   \
  WRAPPER(int, symbol, (PARAMETERS(__VA_ARGS__))) { \
    if (!thread_is_muted())                         \
      ctftrace_hook_settle();                       \
    return NEXT(symbol)(ARGUMENTS(__VA_ARGS__));    \
  }

LOSES_ACCESS(setuid, (uid_t, user))
LOSES_ACCESS(seteuid, (uid_t, effective))
LOSES_ACCESS(setfsuid, (uid_t, user))
LOSES_ACCESS(setreuid, (uid_t, real), (uid_t, effective))
LOSES_ACCESS(setresuid, (uid_t, real), (uid_t, effective), (uid_t, saved))
LOSES_ACCESS(setgid, (gid_t, group))
LOSES_ACCESS(setegid, (gid_t, effective))
LOSES_ACCESS(setregid, (gid_t, real), (gid_t, effective))
LOSES_ACCESS(setresgid, (gid_t, real), (gid_t, effective), (gid_t, saved))
LOSES_ACCESS(capset, (void *, header), (const void *, data))
LOSES_ACCESS(pivot_root, (const char *, new_root), (const char *, put_old))
