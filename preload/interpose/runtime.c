/* Ties this library, and its copy of common/, to the runtime. */
#include "common/base/startup.h"
#include "preload/interpose/wrap.h"

const char ctftrace_preloaded_2 = 1;

FORWARDED(long, syscall, (long, ...));

/* Takes the place of the one in sys.c, since only the runtime knows the seccomp filters. */
long sys_call6(long number, long a, long b, long c, long d, long e, long f) {
  if (!ctftrace_hook_may_call(number))
    return -ENOSYS;
  int saved = errno;
  long ret = NEXT(syscall)(number, a, b, c, d, e, f);
  if (ret == -1)
    ret = -errno;
  errno = saved;
  return ret;
}

bool is_under_valgrind(void) {
  return ctftrace_hook_under_valgrind();
}
