/* Reads the head of a program file, as the kernel would. */
#include "common/elf/preloadable.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/base/sys.h"
#include "common/base/text.h"
#include "common/elf/dynamic.h"

#define HEAD_SIZE 256 /* As much of a script's first line as the kernel reads. */
#define MAX_SCRIPTS 4
#define DEFAULT_PATH "/bin:/usr/bin"

#ifdef SYS_getuid32
enum { GET_USER = SYS_getuid32, GET_GROUP = SYS_getgid32 };
#else
enum { GET_USER = SYS_getuid, GET_GROUP = SYS_getgid };
#endif

extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

bool is_unreachable(long error) {
  return error == -ENOENT || error == -EACCES || error == -ENOTDIR || error == -ENAMETOOLONG ||
         error == -ELOOP;
}

long file_status(int dirfd, const char *path, int flags, struct statx *status) {
  return sys_call(SYS_statx, dirfd, path, flags, STATX_BASIC_STATS, status);
}

bool is_same_file(const struct statx *a, const struct statx *b) {
  return a->stx_ino == b->stx_ino && a->stx_dev_major == b->stx_dev_major &&
         a->stx_dev_minor == b->stx_dev_minor;
}

static long read_at(int fd, void *bytes, size_t size, unsigned long offset) {
  long error = sys_call(SYS_lseek, fd, offset, SEEK_SET);
  return error < 0 ? error : sys_call(SYS_read, fd, bytes, size);
}

static bool is_our_loader(const char *path) {
  const struct link_map *loader = first_object();
  while (loader && loader->l_addr != _r_debug.r_ldbase)
    loader = loader->l_next;
  struct statx ours, theirs;
  if (!loader || !strcmp(loader->l_name, path) || file_status(AT_FDCWD, loader->l_name, 0, &ours) ||
      file_status(AT_FDCWD, path, 0, &theirs))
    return true;
  return is_same_file(&ours, &theirs);
}

static const struct verdict loads = {.fit = FIT_LOADS};

static struct verdict inspect_elf(int fd, const ElfW(Ehdr) * header, const char *path,
                                  const struct inspection *how) {
  if (header->e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
      header->e_machine != __ehdr_start.e_machine)
    return (struct verdict){.fit = FIT_REJECTS,
                            .why = "is built for another word size or processor"};
  for (unsigned i = 0; i < header->e_phnum; i++) {
    ElfW(Phdr) segment;
    if (read_at(fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment) !=
        sizeof segment)
      return loads;
    if (segment.p_type != PT_INTERP)
      continue;
    char loader[HEAD_SIZE] = "";
    if (read_at(fd, loader, sizeof loader - 1, segment.p_offset) <= 0 ||
        (how->trusts_any_glibc ? !strstr(loader, "ld-musl") : is_our_loader(loader)))
      return loads;
    return (struct verdict){.fit = FIT_REJECTS, .why = "uses another C library"};
  }
  /* The loader can be run as a program too, and names no loader itself. */
  return !strncmp(base_name(path), "ld-", 3) || !strcmp(base_name(path), "ld.so")
             ? loads
             : (struct verdict){.fit = FIT_IGNORES, .why = "is linked statically"};
}

static bool gains_privilege(const struct statx *status) {
  bool changes_user = status->stx_mode & S_ISUID && status->stx_uid != (uid_t)sys_call(GET_USER);
  bool changes_group = status->stx_mode & S_ISGID && status->stx_gid != (gid_t)sys_call(GET_GROUP);
  return (changes_user || changes_group) && sys_call(SYS_prctl, PR_GET_NO_NEW_PRIVS) != 1;
}

static struct verdict inspect(int dirfd, const char *path, const struct inspection *how,
                              unsigned scripts) {
  struct statx status;
  long error = file_status(dirfd, path, 0, &status);
  if (is_unreachable(error) ||
      (!error && !(S_ISREG(status.stx_mode) && status.stx_mode & (S_IXUSR | S_IXGRP | S_IXOTH))))
    return (struct verdict){.fit = FIT_MISSING};
  union {
    ElfW(Ehdr) elf;
    char text[HEAD_SIZE + 1];
  } head;
  memset(&head, 0, sizeof head);
  bool is_barred = !error && how->must_not_open && how->must_not_open(&status);
  int fd = is_barred ? -1 : sys_open(dirfd, path, O_RDONLY | O_NONBLOCK, 0);
  bool is_elf = fd >= 0 && sys_call(SYS_read, fd, &head, HEAD_SIZE) > SELFMAG &&
                !memcmp(&head, ELFMAG, SELFMAG);
  struct verdict verdict = is_elf ? inspect_elf(fd, &head.elf, path, how) : loads;
  sys_close(&fd);
  verdict.is_elf = is_elf && !scripts;
  if (!memcmp(&head, "#!", 2)) {
    char *interpreter = head.text + 2 + strspn(head.text + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    return *interpreter && scripts < MAX_SCRIPTS ? inspect(AT_FDCWD, interpreter, how, scripts + 1)
                                                 : loads;
  }
  if (!error && gains_privilege(&status))
    verdict.why = "is set-uid or set-gid";
  else if (how->reads_capabilities && sys_call(GET_USER) &&
           sys_call(SYS_getxattr, path, "security.capability") > 0)
    verdict.why = "has file capabilities, like a set-uid program";
  if (verdict.why && verdict.fit == FIT_LOADS)
    verdict.fit = FIT_IGNORES;
  return verdict;
}

struct verdict inspect_file(int dirfd, const char *path, const struct inspection *how) {
  return inspect(dirfd, path, how, 0);
}

bool next_in_path(const char **folders, const char *name, char *path, size_t size) {
  if (*folders && !**folders)
    return false;
  const char *folder = *folders ? *folders + 1 : getenv("PATH");
  folder = folder ? folder : DEFAULT_PATH;
  int length = (int)strcspn(folder, ":");
  if (!format_into(path, size, "%.*s%s/%s", length, folder, length ? "" : ".", name))
    *path = '\0';
  *folders = folder + length;
  return true;
}
