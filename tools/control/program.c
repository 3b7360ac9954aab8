/* Finds the command and the preload library; see program.h. */
#include "tools/control/program.h"

#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/elf/preloadable.h"
#include "common/format/files.h"
#include "tools/util/message.h"

static int can_run(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0)
    return errno;
  return S_ISDIR(status.st_mode) ? EISDIR : access(path, X_OK) ? errno : 0;
}

static int search_path(char path[PATH_MAX], const char *name) {
  int error = ENOENT;
  for (const char *folders = NULL; next_in_path(&folders, name, path, PATH_MAX);) {
    int result = can_run(path);
    if (!result)
      return 0;
    if (result == EACCES && access(path, F_OK) == 0)
      error = EACCES;
  }
  return error;
}

/* What was probably meant by a word that is no program. */
static const char *advice_for(const char *name) {
  if (*name && !name[strspn(name, "0123456789")])
    return "; record starts a program and cannot attach to one, and a rate is written --cpu=HZ";
  if (strpbrk(name, "*[") || (strchr(name, ':') && !strpbrk(name, "/= ")))
    return "; rules follow -e, or --stacks= with no space";
  if (strchr(name, ' '))
    return "; leave out the quotes around the command, or give it to sh -c";
  if (strchr(name, '='))
    return "; put variables before `ctftrace`, or after `env`";
  return "";
}

void program_find(struct program *program, const char *name) {
  *program = (struct program){0};
  snprintf(program->path, sizeof program->path, "%s", name);
  bool searched = *name && !strchr(name, '/');
  int error = searched ? search_path(program->path, name) : can_run(name);
  if (error == ENOENT && searched && !can_run(name))
    die(127, "%s: command not found; try ./%s", name, name);
  if (error == ENOENT)
    die(127, "%s: %s%s", name, searched ? "command not found" : strerror(error), advice_for(name));
  if (error)
    die(126, "%s: %s", name, strerror(error));
  static const struct inspection how = {.trusts_any_glibc = true, .reads_capabilities = true};
  struct verdict verdict = inspect_file(AT_FDCWD, program->path, &how);
  program->rejects_preload = verdict.fit == FIT_REJECTS;
  program->is_readable_elf = verdict.is_elf && !program->rejects_preload;
  program->why_not_preloaded = verdict.why;
}

/* LD_PRELOAD splits at spaces and colons, so such a folder goes by one of our descriptors. */
static const char *path_for_loader(char path[PATH_MAX], const char *name) {
  if (!strpbrk(path, " :"))
    return path;
  *strrchr(path, '/') = 0;
  int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  snprintf(path, PATH_MAX, "/proc/%d/fd/%d/%s", getpid(), folder, name);
  return path;
}

static const char *find_library(const char *name, const char *in_build_tree, const char *advice) {
  const char *const places[] = {in_build_tree, BIN_TO_LIB};
  static char found[PATH_MAX];
  char own[PATH_MAX] = "", path[2 * PATH_MAX];
  if (readlink("/proc/self/exe", own, sizeof own - 1) > 0)
    *strrchr(own, '/') = 0;
  for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
    snprintf(path, sizeof path, "%s/%s/%s", own, places[i], name);
    if (realpath(path, found))
      return path_for_loader(found, name);
  }
  die(EXIT_FAILED, "%s is not in %s/" BIN_TO_LIB "; install it there%s", name, own, advice);
}

const char *preload_find(void) {
  return find_library(PRELOAD_NAME, "../preload/.libs", ", or use --no-preload");
}

const char *runtime_find(void) {
  return find_library(RUNTIME_LIBRARY, "../libctftrace/.libs", "");
}
