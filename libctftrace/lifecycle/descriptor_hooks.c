/* Turns what the wrappers saw into names; see descriptor_hooks.h. They are the names that the
 * analysis gives in tools/analysis/file_names.c, except that `.` and `..` stay in a path. */
#include "libctftrace/lifecycle/descriptor_hooks.h"

#include <fcntl.h>

#include "common/format/libc.h"
#include "libctftrace/event/wake.h"
#include "libctftrace/state/host.h"
#include "libctftrace/state/lifetimes.h"
#include "libctftrace/state/names.h"
#include "libctftrace/state/threads.h"

#define PARTS(...) ((const char *[]){__VA_ARGS__, NULL})

/* The runtime's own thread and a vfork child have other descriptors, under the same numbers. */
static bool is_host(void) {
  if (thread_is_muted())
    return false;
  process_check();
  const struct thread *thread = own()->thread;
  return !thread || !(thread->borrowed || thread->shared) || process_is_own();
}

static bool may_name(int fd) {
  static bool has_directory;
  if ((fd < 0 && fd != AT_FDCWD) || !is_host())
    return false;
  if (!LOAD(has_directory) && is_recording()) {
    STORE(has_directory, true);
    if (!name_is_known(AT_FDCWD))
      name_set(AT_FDCWD, DESCRIPTOR_FILE, NO_BASE, PARTS(process.header->process.cwd));
  }
  return true;
}

bool ctftrace_hook_is_recording(void) {
  return is_recording();
}

void ctftrace_hook_opened(int fd, int dirfd, const char *path, const char *suffix) {
  if (may_name(fd))
    name_set(fd, DESCRIPTOR_FILE, *path == '/' ? NO_BASE : dirfd,
             PARTS(*path == '/' ? "" : "/", path, suffix));
}

void ctftrace_hook_named(int fd, enum descriptor_kind kind, const char *name) {
  if (may_name(fd))
    name_set(fd, kind, NO_BASE, PARTS(name));
}

void ctftrace_hook_made(int fd, enum descriptor_kind kind, const char *what, const char *label) {
  bool has_label = label && *label;
  if (may_name(fd))
    name_set(fd, kind, NO_BASE,
             PARTS("(", what, has_label ? " " : "", has_label ? label : "", " of ",
                   is_recording() ? process.header->process.name : program_name(), ")"));
}

void ctftrace_hook_addressed(int fd, enum descriptor_kind kind, const char *address,
                             const char *suffix) {
  bool is_relative = is_relative_address(address);
  if (fd >= 0 && may_name(fd))
    name_set(fd, kind, is_relative ? AT_FDCWD : NO_BASE,
             PARTS(is_relative ? "/" : "", address, suffix));
}

enum descriptor_kind ctftrace_hook_name_of(int fd, char *name, size_t size) {
  return name_copy(fd, name, size);
}

void ctftrace_hook_copied(int fd, int from) {
  if (fd != from && may_name(fd))
    name_set(fd, 0, from, PARTS(""));
}

uint64_t ctftrace_hook_closing(int fd) {
  return fd >= 0 && is_host() ? name_drop(fd) : 0;
}

void ctftrace_hook_closed(uint64_t closing) {
  lifetime_extend(closing);
}

void ctftrace_hook_closing_range(unsigned first, unsigned last) {
  if (is_host())
    for (unsigned fd = first; fd <= last && fd < names_limit(); fd++)
      name_drop((int)fd);
}

/* Whatever leads to it, the last part of the path is then a part of the directory's name. */
bool ctftrace_hook_may_hold_directory(const char *path) {
  size_t end = strlen(path);
  while (end && path[end - 1] == '/')
    end--;
  const char *slash = memrchr(path, '/', end), *last = slash ? slash + 1 : path;
  return may_name(AT_FDCWD) && name_contains(AT_FDCWD, last, path + end - last);
}

bool ctftrace_hook_untrack(unsigned flags, bool if_threaded) {
  if (!flags || !may_name(AT_FDCWD) || (if_threaded && LOAD(counted_threads) <= own()->is_counted))
    return false;
  names_untrack(flags);
  return true;
}
