/* Asks the kernel about a descriptor, and tells where its name cannot be followed. */
#include "preload/events/acquired.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/stat.h>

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

uint64_t inode_of(int fd) {
  struct statx status = {0};
  if (fd >= 0)
    sys_call(SYS_statx, fd, "", AT_EMPTY_PATH, STATX_INO, &status);
  return status.stx_ino;
}

void untrack(uint64_t flags, bool if_threaded, const void *caller) {
  flags &= CLONE_FILES | CLONE_FS;
  if (ctftrace_hook_untrack(flags, if_threaded) && rare_is_on(RARE_SITE(untracked)))
    write_rare_untracked(caller, flags);
}

int after_unshare(int ret, int flags, const void *caller) {
  if (!ret)
    untrack((unsigned)flags | (flags & CLONE_NEWNS ? CLONE_FS : 0), true, caller);
  return ret;
}
