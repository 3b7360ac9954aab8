/* mlockall, which gives no event. The kernel holds the whole address space against RLIMIT_MEMLOCK,
 * and our buffer and stacks would take most of the usual 8 MiB. So where it refuses, the rest is
 * locked one mapping at a time. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "common/format/files.h"
#include "preload/interpose/wrap.h"

struct pass {
  bool locks; /* Else it only adds up. */
  int flags;
  uint64_t size;
  uint64_t guard_end; /* Of the last mapping without access. */
};

/* How much at the start of a mapping is the runtime's own; the kernel may have joined more to it.
 */
static uint64_t sparse_size(uintptr_t start) {
  struct sparse_mark mark;
  bool is_marked = peek(&mark, start, sizeof mark) == sizeof mark && mark.not_address == ~start;
  return is_marked ? (mark.size + page_size() - 1) & -page_size() : 0;
}

/* A line of /proc/self/maps. The kernel refuses its own mappings and those without access, which
 * mlockall passes over too. */
static void visit(struct pass *pass, const char *line) {
  if (strstr(line, SHARED_MEMORY_DIR "/" SHARED_FILE_PREFIX))
    return;
  char *rest;
  uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
  /* Older linkers leave a hole of 2 MiB in each library, and so in those that we bring along. */
  if (!strncmp(rest, " ---p", 5) && strchr(rest, '/'))
    return;
  if (!strncmp(rest, " ---p", 5))
    pass->guard_end = end;
  else if (start == pass->guard_end && !strncmp(rest, " rw-p", 5))
    start += sparse_size(start);
  uint64_t size = start < end ? end - start : 0;
  pass->size += size;
  if (pass->locks)
    sys_call(SYS_mlock2, start, size, pass->flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
}

static bool visit_mappings(struct pass *pass) {
  int fd = sys_call(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return false;
  char bytes[512], line[128];
  size_t length = 0;
  for (long count; (count = sys_call(SYS_read, fd, bytes, sizeof bytes)) > 0;)
    for (long i = 0; i < count; i++)
      if (bytes[i] == '\n') {
        line[length] = '\0';
        length = 0;
        visit(pass, line);
      } else if (length < sizeof line - 1) {
        line[length++] = bytes[i];
      }
  sys_call(SYS_close, fd);
  return true;
}

WRAPPER(int, mlockall, (int flags)) {
  int saved = errno, ret = NEXT(mlockall)(flags);
  struct pass pass = {.flags = flags};
  if (!ret || errno != ENOMEM || !ctftrace_hook_may_call(SYS_mlock2) || !visit_mappings(&pass) ||
      pass.size > sys_limit(RLIMIT_MEMLOCK))
    return ret;
  errno = saved;
  if (flags & MCL_FUTURE && NEXT(mlockall)(flags & ~MCL_CURRENT))
    return -1;
  pass.locks = true;
  visit_mappings(&pass);
  return 0;
}
