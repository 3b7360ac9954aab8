/* Asks the kernel, the loader and the host's filters; see obstacles.h. */
#include "libctftrace/sampler/obstacles.h"

#include <sys/prctl.h>
#include <sys/utsname.h>

#include "common/base/sandbox.h"
#include "common/base/sys.h"
#include "libctftrace/state/host.h"
#include "libctftrace/state/process.h"

/* The first Linux with CONFIG_POSIX_CPU_TIMERS_TASK_WORK. It sends a CPU timer's signal on the way
 * back to user space; an earlier one may send it into a system call that then fails with EINTR. */
#if defined(__x86_64__) || defined(__i386__)
enum { LEAST_KERNEL = 5010 };
#elif defined(__aarch64__)
enum { LEAST_KERNEL = 5016 };
#else
enum { LEAST_KERNEL = INT32_MAX };
#endif

static unsigned kernel_version(void) {
  static struct utsname system;
  unsigned parts[2] = {0};
  sys_call(SYS_uname, &system);
  const char *at = system.release;
  for (int i = 0; i < 2; i++, at += *at == '.')
    for (; *at >= '0' && *at <= '9'; at++)
      parts[i] = parts[i] * 10 + (*at - '0');
  return parts[0] * 1000 + parts[1];
}

enum cpu_obstacle obstacle_find(void) {
  if (LOAD(process.recording.page->forbids_sampling) && sys_call(SYS_prctl, PR_GET_SECCOMP))
    return OBSTACLE_SECCOMP;
  if (kernel_version() < LEAST_KERNEL)
    return OBSTACLE_KERNEL;
  if (is_under_valgrind() || __tsan_acquire)
    return OBSTACLE_CHECKER;
  own_is_static();
  /* Otherwise the first use of it in a thread calls malloc. */
  return LOAD(own_offset) ? OBSTACLE_NONE : OBSTACLE_TLS;
}

bool obstacle_in_filter(const struct sock_filter *code, unsigned length) {
  enum { NEEDED_BY_HANDLER = 2 };
  static const long calls[] = {SYS_rt_sigreturn,    SYS_rt_sigprocmask, SYS_rt_sigaction,
                               SYS_timer_create,    SYS_timer_settime,  SYS_timer_delete,
                               SYS_clock_gettime,   SYS_clock_getres,   SYS_sigaltstack,
                               SYS_get_robust_list, SYS_statx};
  size_t allowed = 0, count = sizeof calls / sizeof *calls;
  while (allowed < count && sandbox_filter_allows(code, length, calls[allowed]))
    allowed++;
  if (allowed < count && is_recording())
    STORE(process.recording.page->forbids_sampling, 1);
  return allowed < NEEDED_BY_HANDLER;
}
