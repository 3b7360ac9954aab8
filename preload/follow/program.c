/* Reads the head of a program file. This runs between vfork and exec and in signal handlers, so it
 * takes little stack and no heap. Whatever cannot be found out counts as an ordinary program. */
#include "preload/follow/program.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/text.h"
#include "preload/interpose/objects.h"
#include "preload/interpose/wrap.h"

#define HEAD_SIZE 256 /* As much of a script's first line as the kernel reads. */
#define MAX_SCRIPTS 4
#define DEFAULT_PATH "/bin:/usr/bin"

#ifdef SYS_getuid32
enum { GET_USER = SYS_getuid32, GET_GROUP = SYS_getgid32 };
#else
enum { GET_USER = SYS_getuid, GET_GROUP = SYS_getgid };
#endif

extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static char own_path[PATH_MAX];

/* A relative path holds only until the program changes directory. */
__attribute__((constructor(101))) static void find_library(void) {
  const char *name = own_object()->l_name;
  char directory[PATH_MAX] = "";
  if (*name != '/' && guest_call(SYS_getcwd, directory, sizeof directory) < 0)
    return;
  if (!format_into(own_path, sizeof own_path, "%s%s%s", directory, *directory ? "/" : "", name))
    *own_path = '\0';
}

const char *library_path(void) {
  if (!*own_path)
    find_library();
  return *own_path && !strpbrk(own_path, ": ") ? own_path : NULL;
}

static bool is_absent(long error) {
  return error == -ENOENT || error == -EACCES || error == -ENOTDIR || error == -ENAMETOOLONG ||
         error == -ELOOP;
}

static bool is_in_reach(const char *path) {
  return !is_absent(guest_call(SYS_faccessat, AT_FDCWD, path, R_OK));
}

/* libc and the loader are the child's own concern. */
static bool needs_are_in_reach(const struct link_map *object) {
  const struct link_map *needed;
  for (unsigned i = 0; (needed = needed_object(object, i)); i++) {
    bool is_system = needed->l_addr == _r_debug.r_ldbase || symbol_in(needed, "__libc_start_main");
    if (!is_system && !(is_in_reach(needed->l_name) && needs_are_in_reach(needed)))
      return false;
  }
  return true;
}

static bool library_is_in_reach(void) {
  return (!*own_path || is_in_reach(own_path)) && needs_are_in_reach(own_object());
}

static long status_of(int dirfd, const char *path, int flags, struct statx *status) {
  return guest_call(SYS_statx, dirfd, path, flags, STATX_BASIC_STATS, status);
}

static bool is_same_file(const struct statx *a, const struct statx *b) {
  return a->stx_ino == b->stx_ino && a->stx_dev_major == b->stx_dev_major &&
         a->stx_dev_minor == b->stx_dev_minor;
}

static long read_at(int fd, void *bytes, size_t size, unsigned long offset) {
  long error = guest_call(SYS_lseek, fd, offset, SEEK_SET);
  return error < 0 ? error : guest_call(SYS_read, fd, bytes, size);
}

static bool is_our_loader(const char *path) {
  const struct link_map *loader = first_object();
  while (loader && loader->l_addr != _r_debug.r_ldbase)
    loader = loader->l_next;
  struct statx ours, theirs;
  if (!loader || !strcmp(loader->l_name, path) || status_of(AT_FDCWD, loader->l_name, 0, &ours) ||
      status_of(AT_FDCWD, path, 0, &theirs))
    return true;
  return is_same_file(&ours, &theirs);
}

struct verdict {
  enum fit fit;
  const char *why;
};

static const struct verdict loads = {FIT_LOADS, NULL};

static struct verdict inspect_elf(int fd, const ElfW(Ehdr) * header, const char *path) {
  if (header->e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
      header->e_machine != __ehdr_start.e_machine)
    return (struct verdict){FIT_REJECTS, "it is built for another word size or processor"};
  for (unsigned i = 0; i < header->e_phnum; i++) {
    ElfW(Phdr) segment;
    if (read_at(fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment) !=
        sizeof segment)
      return loads;
    if (segment.p_type != PT_INTERP)
      continue;
    char loader[HEAD_SIZE] = "";
    if (read_at(fd, loader, sizeof loader - 1, segment.p_offset) <= 0 || is_our_loader(loader))
      return loads;
    return (struct verdict){FIT_REJECTS, "it uses another C library"};
  }
  /* The loader can be run as a program too, and names no loader itself. */
  return !strncmp(base_name(path), "ld-", 3) || !strcmp(base_name(path), "ld.so")
             ? loads
             : (struct verdict){FIT_IGNORES, "it is linked statically"};
}

static bool gains_privilege(const struct statx *status) {
  bool changes_user = status->stx_mode & S_ISUID && status->stx_uid != (uid_t)guest_call(GET_USER);
  bool changes_group =
      status->stx_mode & S_ISGID && status->stx_gid != (gid_t)guest_call(GET_GROUP);
  return (changes_user || changes_group) && guest_call(SYS_prctl, PR_GET_NO_NEW_PRIVS) != 1;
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
    if (!status_of(fd, "", AT_EMPTY_PATH, &held) && is_same_file(&held, file))
      return true;
  return false;
}

static struct verdict inspect_file(int dirfd, const char *path, unsigned scripts) {
  struct statx status;
  long error = status_of(dirfd, path, 0, &status);
  if (is_absent(error) || (!error && !S_ISREG(status.stx_mode)) ||
      (!error && !(status.stx_mode & (S_IXUSR | S_IXGRP | S_IXOTH))))
    return (struct verdict){FIT_MISSING, NULL};
  if (!error && gains_privilege(&status))
    return (struct verdict){FIT_IGNORES, "it is set-uid or set-gid"};
  if (!error && may_be_locked(&status))
    return loads;
  int fd = guest_call(SYS_openat, dirfd, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (fd < 0)
    return loads;
  union {
    ElfW(Ehdr) elf;
    char text[HEAD_SIZE + 1];
  } head;
  memset(&head, 0, sizeof head);
  guest_call(SYS_read, fd, &head, HEAD_SIZE);
  struct verdict verdict =
      memcmp(&head, ELFMAG, SELFMAG) ? loads : inspect_elf(fd, &head.elf, path);
  guest_call(SYS_close, fd);
  if (memcmp(&head, "#!", 2) != 0 || scripts == MAX_SCRIPTS)
    return verdict;
  char *interpreter = head.text + 2 + strspn(head.text + 2, " \t");
  interpreter[strcspn(interpreter, " \t\n")] = '\0';
  return *interpreter ? inspect_file(AT_FDCWD, interpreter, scripts + 1) : loads;
}

static struct verdict inspect_in_path(const char *name) {
  const char *folder = getenv("PATH");
  for (folder = folder ? folder : DEFAULT_PATH;; folder++) {
    int length = (int)strcspn(folder, ":");
    char path[512];
    if (!format_into(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", name))
      return loads;
    struct verdict verdict = inspect_file(AT_FDCWD, path, 0);
    folder += length;
    if (verdict.fit != FIT_MISSING || !*folder)
      return verdict;
  }
}

/* The program's own descriptor may be unreadable, and its offset is not ours to move. */
static struct verdict inspect_descriptor(int fd) {
  char path[32];
  format_into(path, sizeof path, "/proc/self/fd/%d", fd);
  struct verdict verdict = inspect_file(AT_FDCWD, path, 0);
  return verdict.fit == FIT_MISSING ? loads : verdict;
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

static struct verdict inspect_access(struct verdict so_far) {
  if (!filter_allows_tracing())
    return (struct verdict){FIT_REJECTS, "its seccomp filter forbids calls that tracing needs"};
  if (!library_is_in_reach())
    return (struct verdict){FIT_REJECTS, "it may not read libctfpreload.so, or has another root"};
  if (!ctftrace_hook_child_can_record())
    return (struct verdict){FIT_REJECTS, "it runs as another user, or cannot see the recording"};
  return so_far;
}

enum fit inspect_program(const struct program *program) {
  const char *path = program->path;
  struct verdict verdict;
  if (!is_readable_string(path))
    verdict = (struct verdict){can_probe() ? FIT_MISSING : FIT_LOADS, NULL};
  else if (!*path && program->flags & AT_EMPTY_PATH)
    verdict = inspect_descriptor(program->dirfd);
  else if (program->search && !strchr(path, '/'))
    verdict = inspect_in_path(path);
  else
    verdict = inspect_file(program->dirfd, path, 0);
  if (verdict.fit == FIT_LOADS || verdict.fit == FIT_IGNORES)
    verdict = inspect_access(verdict);
  if (verdict.why && ctftrace_hook_child_variable())
    ctftrace_hook_untraced(string_after(!can_probe(), path), verdict.why);
  return verdict.fit;
}
