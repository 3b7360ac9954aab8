/* Adds what only this process knows to the verdict on a program file: its record locks, its seccomp
 * filters and what it may still read. */
#include "preload/follow/program.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "preload/interpose/wrap.h"

static char own_path[PATH_MAX];

/* A relative path holds only until the program changes directory. */
__attribute__((constructor(101))) static void find_library(void) {
  const char *name = own_object()->l_name;
  char directory[PATH_MAX] = "";
  if (*name != '/' && sys_call(SYS_getcwd, directory, sizeof directory) < 0)
    return;
  if (!format_into(own_path, sizeof own_path, "%s%s%s", directory, *directory ? "/" : "", name))
    *own_path = '\0';
}

const char *library_path(void) {
  if (!*own_path)
    find_library();
  return *own_path && !strpbrk(own_path, ": ") ? own_path : NULL;
}

static bool is_reachable(const char *path) {
  return !is_unreachable(sys_call(SYS_faccessat, AT_FDCWD, path, R_OK));
}

/* libc and the loader are the child's own concern. */
static bool needs_are_reachable(const struct link_map *object) {
  const struct link_map *needed;
  for (unsigned i = 0; (needed = needed_object(object, i)); i++) {
    bool is_system = needed->l_addr == _r_debug.r_ldbase || symbol_in(needed, "__libc_start_main");
    if (!is_system && !(is_reachable(needed->l_name) && needs_are_reachable(needed)))
      return false;
  }
  return true;
}

static bool library_is_reachable(void) {
  return (!*own_path || is_reachable(own_path)) && needs_are_reachable(own_object());
}

static int highest_locked_fd = -1;

void note_record_lock(int fd) {
  int seen = __atomic_load_n(&highest_locked_fd, __ATOMIC_RELAXED);
  while (fd > seen && !__atomic_compare_exchange_n(&highest_locked_fd, &seen, fd, false,
                                                   __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    continue;
}

/* Closing any descriptor of a file ends the process's record locks on it. */
static bool may_be_locked(const struct statx *file) {
  struct statx held;
  for (int fd = __atomic_load_n(&highest_locked_fd, __ATOMIC_RELAXED); fd >= 0; fd--)
    if (!file_status(fd, "", AT_EMPTY_PATH, &held) && is_same_file(&held, file))
      return true;
  return false;
}

static const struct inspection how = {.must_not_open = may_be_locked};

static struct verdict inspect_in_path(const char *name) {
  struct verdict verdict = {.fit = FIT_MISSING};
  char path[512];
  for (const char *at = NULL;
       verdict.fit == FIT_MISSING && next_in_path(&at, name, path, sizeof path);)
    verdict = *path ? inspect_file(AT_FDCWD, path, &how) : (struct verdict){.fit = FIT_LOADS};
  return verdict;
}

/* The program's own descriptor may be unreadable, and its offset is not ours to move. */
static struct verdict inspect_descriptor(int fd) {
  char path[32];
  format_into(path, sizeof path, "/proc/self/fd/%d", fd);
  struct verdict verdict = inspect_file(AT_FDCWD, path, &how);
  verdict.fit = verdict.fit == FIT_MISSING ? FIT_LOADS : verdict.fit;
  return verdict;
}

/* A filter lasts across exec, but our knowledge of it does not. These are the calls that a traced
 * program makes from its start to its end, beyond those of the loader. */
static bool filter_allows_tracing(void) {
  static const short calls[] = {
      SYS_clone,      SYS_close_range, SYS_faccessat,  SYS_fchmod,    SYS_fcntl,
      SYS_flock,      SYS_fstatfs,     SYS_ftruncate,  SYS_futex,     SYS_getcwd,
      SYS_getdents64, SYS_getpid,      SYS_getppid,    SYS_getrandom, SYS_gettid,
      SYS_lseek,      SYS_madvise,     SYS_mkdirat,    SYS_mremap,    SYS_prctl,
      SYS_preadv,     SYS_pwritev,     SYS_readlinkat, SYS_renameat2, SYS_rt_sigprocmask,
      SYS_shmctl,     SYS_statx,       SYS_tgkill,     SYS_uname,     SYS_unlinkat};
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
    if (!ctftrace_hook_may_call(calls[i]))
      return false;
  return true;
}

/* Why no new program could record, whatever its file; or NULL. */
static const char *obstacle_in_process(void) {
  if (!filter_allows_tracing())
    return "its seccomp filter forbids calls that tracing needs";
  if (!library_is_reachable())
    return "it may not read libctfpreload.so, or has another root";
  if (!ctftrace_hook_child_can_record())
    return "it cannot see the recording";
  return NULL;
}

enum fit inspect_program(const struct program *program) {
  const char *path = program->path;
  struct verdict verdict;
  if (!is_readable_string(path))
    verdict = (struct verdict){.fit = can_probe() ? FIT_MISSING : FIT_LOADS};
  else if (!*path && program->flags & AT_EMPTY_PATH)
    verdict = inspect_descriptor(program->dirfd);
  else if (program->search && !strchr(path, '/'))
    verdict = inspect_in_path(path);
  else
    verdict = inspect_file(program->dirfd, path, &how);
  const char *why =
      verdict.fit == FIT_LOADS || verdict.fit == FIT_IGNORES ? obstacle_in_process() : NULL;
  char sentence[64];
  if (why)
    verdict.fit = FIT_REJECTS;
  else if (verdict.why && format_into(sentence, sizeof sentence, "it %s", verdict.why))
    why = sentence;
  if (why && ctftrace_hook_child_variable())
    ctftrace_hook_untraced(string_after(!can_probe(), path), why);
  if (verdict.fit == FIT_LOADS)
    ctftrace_hook_expect_child();
  return verdict.fit;
}
