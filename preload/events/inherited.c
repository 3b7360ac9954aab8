/* libc_io:inherited names the descriptors that a program starts with. No traced call made them, or
 * none that can be seen: posix_spawn() sets them up inside libc. */
#include <limits.h>
#include <stdlib.h>

#include "preload/events/io.h"

USE_EVENTS(LIBC_DESCRIPTOR_EVENTS)

static bool record_descriptor(int directory, const char *name, void *caller) {
  char path[PATH_MAX];
  int fd = (int)strtol(name, NULL, 10);
  if (fd == directory)
    return true;
  long length = sys_call(SYS_readlinkat, directory, name, path, sizeof path - 1);
  if (length < 0)
    return true;
  path[length] = '\0';
  ctftrace_hook_named(fd, DESCRIPTOR_INHERITED, path);
  RECORD_FOR(caller, inherited, fd, path);
  return true;
}

__attribute__((constructor)) static void record_inherited(void) {
  /* The names are needed even if the event is switched on only later. */
  if (!EVENT_IS_ON(inherited) && !ctftrace_hook_is_recording())
    return;
  sys_list(AT_FDCWD, "/proc/self/fd", record_descriptor, CALLER);
}
