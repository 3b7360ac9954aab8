/* libc_io:inherited names the descriptors that a program starts with. No traced call made them, or
 * none that can be seen: posix_spawn() sets them up inside libc. */
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>

#include "preload/events/io.h"

USE_EVENTS(LIBC_DESCRIPTOR_EVENTS)

static void record_descriptor(int directory, const char *name) {
  char path[PATH_MAX];
  int fd = (int)strtol(name, NULL, 10);
  if (*name == '.' || fd == directory)
    return;
  long length = sys_call(SYS_readlinkat, directory, name, path, sizeof path - 1);
  if (length < 0)
    return;
  path[length] = '\0';
  ctftrace_hook_named(fd, DESCRIPTOR_INHERITED, path);
  RECORD(inherited, fd, path);
}

__attribute__((constructor)) static void record_inherited(void) {
  /* The names are needed even if the event is switched on only later. */
  if (!EVENT_IS_ON(inherited) && !ctftrace_hook_is_recording())
    return;
  int directory = sys_call(SYS_openat, AT_FDCWD, "/proc/self/fd", O_RDONLY | O_CLOEXEC);
  if (directory < 0)
    return;
  _Alignas(struct dirent64) char entries[2048];
  for (long size; (size = sys_call(SYS_getdents64, directory, entries, sizeof entries)) > 0;)
    for (long at = 0; at < size;) {
      const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
      record_descriptor(directory, entry->d_name);
      at += entry->d_reclen;
    }
  sys_call(SYS_close, directory);
}
