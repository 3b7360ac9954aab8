/* Tries each place where a binary may be, and takes only a file that is provably the same. libdw
 * then finds its separate debug file, and checks that by build id or checksum. */
#include "tools/symbols/locate.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/values.h"
#include "tools/util/message.h"
#include "tools/util/now.h"

enum { BUILD_ID_MAX = 64 };

static void add_folder(struct locator *locator, char *folder) {
  GROWN(locator->folders, locator->folder_capacity, locator->folder_count) = folder;
  locator->folder_count++;
  char *before = locator->debug_path;
  locator->debug_path = formatted("%s:%s", before, folder);
  free(before);
}

static void add_typed_folders(struct locator *locator, const char *typed) {
  char *whole = realpath(typed, NULL); /* A comma may be part of one name. */
  if (whole) {
    add_folder(locator, whole);
    return;
  }
  struct span list = span_of(typed), item;
  while (span_next_item(&list, &item)) {
    char *name = must_have(strndup(item.at, item.length)), *folder = realpath(name, NULL);
    if (!folder)
      die(EXIT_USAGE, "--symbols %s: %s; name a folder of binaries or debug files", name,
          strerror(errno));
    add_folder(locator, folder);
    free(name);
  }
}

void locator_init(struct locator *locator, const char *folders, bool fetch) {
  *locator = (struct locator){
      .debug_path = must_have(strdup(":.debug")),
      .fetch = fetch,
      .callbacks = {.find_elf = dwfl_build_id_find_elf,
                    .find_debuginfo = dwfl_standard_find_debuginfo,
                    .section_address = dwfl_offline_section_address,
                    .debuginfo_path = &locator->debug_path},
  };
  if (folders)
    add_typed_folders(locator, folders);
  add_folder(locator, must_have(strdup("/usr/lib/debug")));

  /* Distributions set this for every shell, and libdw goes to the network whenever it is set. */
  const char *servers = getenv("DEBUGINFOD_URLS");
  if (!locator->fetch)
    unsetenv("DEBUGINFOD_URLS");
  else if (!servers || !*servers)
    die(EXIT_USAGE, "--debuginfod: DEBUGINFOD_URLS is not set; set it to your server's address");
  elf_version(EV_CURRENT);
}

void locator_free(struct locator *locator) {
  for (size_t i = 0; i < locator->folder_count; i++)
    free(locator->folders[i]);
  free(locator->folders);
  free(locator->debug_path);
}

struct search {
  const struct identity *wanted;
  unsigned char id[BUILD_ID_MAX];
  size_t id_size;
  Dwfl *session;
  Dwfl_Module *found;
  const char *why;
};

static size_t parse_build_id(const char *hex, unsigned char *id) {
  size_t digits = strspn(hex, "0123456789abcdefABCDEF"), size = 0;
  for (; size < BUILD_ID_MAX && 2 * size + 1 < digits; size++)
    id[size] = strtoul((char[]){hex[2 * size], hex[2 * size + 1], 0}, NULL, 16);
  return size;
}

static bool is_same(const struct search *search, int fd, const struct stat *status) {
  Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
  const void *id = NULL;
  ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &id) : -1;
  bool same = size == (ssize_t)search->id_size && (!id || !memcmp(id, search->id, size));
  elf_end(elf);
  /* With no build id, the only proof is that nothing has touched the file since. */
  return same && (size || timespec_ns(status->st_ctim) <= search->wanted->loaded_ns);
}

__attribute__((format(printf, 2, 3))) static void try_file(struct search *search,
                                                           const char *format, ...) {
  char path[PATH_MAX];
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(path, sizeof path, format, arguments);
  va_end(arguments);
  /* A trace may name anything, and even opening a device or a pipe can act or block. */
  struct stat status;
  if (search->found || length >= PATH_MAX || stat(path, &status) || !S_ISREG(status.st_mode))
    return;
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) {
    search->why = "cannot be read";
    return;
  }
  if (is_same(search, fd, &status))
    search->found = dwfl_report_elf(search->session, path, path, fd, 0, true);
  if (!search->found) {
    search->why = search->id_size ? "has changed" : "has no build id and may have changed";
    close(fd);
  }
}

static void try_folder(struct search *search, const char *folder) {
  const char *path = search->wanted->path, *id = search->wanted->build_id;
  try_file(search, "%s/%s", folder, path);
  try_file(search, "%s/%s", folder, basename(path));
  try_file(search, "%s/%s.debug", folder, basename(path));
  try_file(search, "%s/.build-id/%.2s/%s", folder, id, id + 2);
  try_file(search, "%s/.build-id/%.2s/%s.debug", folder, id, id + 2);
}

/* libdw downloads a module that it knows only by build id, into the user's cache. */
static void try_server(struct search *search, const Dwfl_Callbacks *callbacks) {
  Dwfl *scratch = must_have(dwfl_begin(callbacks));
  Dwfl_Module *module = dwfl_report_module(scratch, "", 0, 1);
  if (module && !dwfl_module_report_build_id(module, search->id, search->id_size, 0)) {
    char *name = NULL;
    Elf *elf = NULL;
    int fd = dwfl_build_id_find_elf(module, NULL, "", 0, &name, &elf);
    if (fd >= 0) {
      try_file(search, "/proc/self/fd/%d", fd);
      elf_end(elf);
      close(fd);
    }
    free(name);
  }
  dwfl_end(scratch);
}

Dwfl_Module *locate(struct locator *locator, const struct identity *wanted, Dwfl **session,
                    const char **why) {
  struct search search = {.wanted = wanted, .why = "is missing"};
  search.id_size = parse_build_id(wanted->build_id, search.id);
  search.session = *session = must_have(dwfl_begin(&locator->callbacks));
  /* A process may have a root of its own, and its program may have been replaced on disk. */
  if (wanted->pid)
    try_file(&search, "/proc/%d/root%s", wanted->pid, wanted->path);
  if (wanted->pid && search.id_size)
    try_file(&search, "/proc/%d/exe", wanted->pid);
  if (!wanted->pid || search.id_size)
    try_file(&search, "%s", wanted->path);
  for (size_t i = 0; search.id_size && i < locator->folder_count; i++)
    try_folder(&search, locator->folders[i]);
  if (!search.found && search.id_size && locator->fetch)
    try_server(&search, &locator->callbacks);
  dwfl_report_end(search.session, NULL, NULL);
  *why = search.found ? NULL : search.why;
  return search.found;
}
