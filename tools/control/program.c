/* Finds the command and the preload library; see program.h. */
#include "tools/control/program.h"

#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tools/util/message.h"

#define PRELOAD_NAME "libctfpreload.so"

extern const ElfW(Ehdr) __ehdr_start;

static int can_run(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0)
    return errno;
  return S_ISDIR(status.st_mode) ? EISDIR : access(path, X_OK) ? errno : 0;
}

static int search_path(char path[PATH_MAX], const char *name) {
  const char *folders = getenv("PATH");
  int error = ENOENT;
  for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
    int length = (int)strcspn(folders, ":");
    snprintf(path, PATH_MAX, "%.*s%s/%s", length, folders, length ? "" : ".", name);
    int result = can_run(path);
    if (!result)
      return 0;
    if (result == EACCES && access(path, F_OK) == 0)
      error = EACCES;
    folders += length;
    if (!*folders)
      return error;
  }
}

static void inspect_elf(struct program *program, int fd, const ElfW(Ehdr) * header) {
  if (header->e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
      header->e_machine != __ehdr_start.e_machine) {
    program->rejects_preload = true;
    program->why_blind = "is built for another word size or processor";
    return;
  }
  for (unsigned i = 0; i < header->e_phnum; i++) {
    ElfW(Phdr) segment;
    char loader[256] = "";
    if (pread(fd, &segment, sizeof segment, (off_t)(header->e_phoff + i * sizeof segment)) !=
        sizeof segment)
      return;
    if (segment.p_type != PT_INTERP ||
        pread(fd, loader, sizeof loader - 1, (off_t)segment.p_offset) <= 0)
      continue;
    program->rejects_preload = strstr(loader, "ld-musl");
    program->why_blind = program->rejects_preload ? "uses another C library" : NULL;
    return;
  }
  program->why_blind = "is linked statically";
}

static void inspect(struct program *program, const char *path, bool is_interpreter) {
  union {
    ElfW(Ehdr) elf;
    char text[257];
  } head = {0};
  struct stat status;
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd >= 0 && read(fd, &head, sizeof head.text - 1) > SELFMAG &&
      !memcmp(&head, ELFMAG, SELFMAG)) {
    inspect_elf(program, fd, &head.elf);
    program->is_readable_elf = !is_interpreter && !program->rejects_preload;
  }
  if (fd >= 0)
    close(fd);
  if (!memcmp(&head, "#!", 2) && !is_interpreter) {
    head.text[sizeof head.text - 1] = 0;
    char *interpreter = head.text + 2 + strspn(head.text + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = 0;
    inspect(program, interpreter, true);
  } else if (stat(path, &status) == 0 &&
             ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
              (status.st_mode & S_ISGID && status.st_gid != getgid()))) {
    program->why_blind = "is set-uid or set-gid";
  } else if (getuid() && getxattr(path, "security.capability", NULL, 0) > 0) {
    program->why_blind = "has file capabilities, like a set-uid program";
  }
}

void program_find(struct program *program, const char *name) {
  *program = (struct program){0};
  snprintf(program->path, sizeof program->path, "%s", name);
  bool searched = *name && !strchr(name, '/');
  int error = searched ? search_path(program->path, name) : can_run(name);
  if (error == ENOENT && searched)
    die(127, "%s: command not found%s%s", name, can_run(name) ? "" : "; try ./",
        can_run(name) ? "" : name);
  if (error)
    die(error == ENOENT ? 127 : 126, "%s: %s", name, strerror(error));
  inspect(program, program->path, false);
}

/* LD_PRELOAD splits at spaces and colons, so such a folder goes by one of our descriptors. */
static const char *spell_for_loader(char path[PATH_MAX]) {
  if (!strpbrk(path, " :"))
    return path;
  *strrchr(path, '/') = 0;
  int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  snprintf(path, PATH_MAX, "/proc/%d/fd/%d/" PRELOAD_NAME, getpid(), folder);
  return path;
}

const char *preload_find(void) {
  static const char *const places[] = {"../preload/.libs", BIN_TO_LIB};
  static char found[PATH_MAX];
  char own[PATH_MAX] = "", path[2 * PATH_MAX];
  if (readlink("/proc/self/exe", own, sizeof own - 1) > 0)
    *strrchr(own, '/') = 0;
  for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
    snprintf(path, sizeof path, "%s/%s/" PRELOAD_NAME, own, places[i]);
    if (realpath(path, found))
      return spell_for_loader(found);
  }
  die(EXIT_FAILED,
      PRELOAD_NAME " is not in %s/" BIN_TO_LIB "; install it there, or use --no-preload", own);
}
