/* An ordinary user locks all memory under the usual limit, as a key agent does. */
#include "host.h"

#include <sys/mman.h>
#include <sys/resource.h>

static long locked_kib(void) {
  char text[4096] = "";
  int fd = open("/proc/self/status", O_RDONLY);
  CHECK(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
  const char *field = strstr(text, "VmLck:");
  return field ? atol(field + strlen("VmLck:")) : -1;
}

int main(void) {
  if (locked_kib() < 0)
    return skip("locked memory is not shown");
  if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){8 << 20, 8 << 20}))
    return skip("the limit is lower here");
  mark(10);
  become_nobody();
  CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0 && locked_kib() > 1024);
  mark(10);
  CHECK(munlockall() == 0 && mmap(NULL, 8 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  CHECK(mlockall(MCL_CURRENT) == -1 && errno == ENOMEM);
  return report(20);
}
