/* libc_io:acquired asks the kernel for the name of a descriptor. */
#include "preload/events/acquired.h"

#include <fcntl.h>
#include <limits.h>

#include "common/base/text.h"
#include "libctftrace/lifecycle/descriptor_hooks.h"
#include "preload/interpose/rare.h"

USE_RARE_EVENTS(LIBC_SPECIAL_DESCRIPTOR_EVENTS)

void name_acquired(int fd, const void *caller) {
  bool is_on = rare_is_on(RARE_SITE(acquired));
  if (!is_on && !ctftrace_hook_is_recording())
    return;
  char link[48], path[PATH_MAX];
  struct text text = text_in(link, sizeof link);
  text_format(&text, "/proc/thread-self/fd/%d", fd);
  long length = sys_call(SYS_readlinkat, AT_FDCWD, link, path, sizeof path - 1);
  path[length > 0 ? length : 0] = '\0';
  if (*path)
    ctftrace_hook_named(fd, DESCRIPTOR_INHERITED, path);
  if (is_on)
    write_rare_acquired(caller, fd, path);
}
