/* Preloaded, it makes the monotonic clock tick twice in a millisecond, so that many events tie. */
#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* With no vDSO, the tracer calls clock_gettime(). */
unsigned long getauxval(unsigned long type) {
  unsigned long (*next)(unsigned long) = dlsym(RTLD_NEXT, "getauxval");
  return type == AT_SYSINFO_EHDR ? 0 : next(type);
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  int result = (int)syscall(SYS_clock_gettime, clock, now);
  if (clock == CLOCK_MONOTONIC)
    now->tv_nsec -= now->tv_nsec % 500000;
  return result;
}
