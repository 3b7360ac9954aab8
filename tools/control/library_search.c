/* The dynamic loader's search order; see library_search.h. */
#include "tools/control/library_search.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "tools/util/message.h"

struct search {
  const char *name;
  bool (*take)(const char *path, void *context);
  void *context;
};

static void add_expanded(struct text *path, const char *text, size_t length, const char *origin) {
  for (const char *end = text + length; text < end;)
    if (skip_prefix(&text, "$ORIGIN") || skip_prefix(&text, "${ORIGIN}"))
      text_add(path, origin);
    else
      text_add_bytes(path, text++, 1);
}

static bool in_folders(const struct search *search, const char *list, const char *origin) {
  for (size_t length; list && *list; list += length + !!list[length]) {
    char array[PATH_MAX];
    struct text path = text_in(array, sizeof array);
    length = strcspn(list, ":");
    add_expanded(&path, list, length, origin);
    text_format(&path, "%s%s", length ? "/" : "", search->name);
    if (!path.failed && search->take(array, search->context))
      return true;
  }
  return false;
}

/* The file that ldconfig writes: a head, entries, and the strings that these point to. */
struct cache {
  char magic[20];
  uint32_t count, unused[6];
  struct {
    uint32_t flags, name, path, unused[3];
  } entries[];
};

static bool in_cache(const struct search *search) {
  static const char magic[] = "glibc-ld.so.cache1.1";
  FILE *file = fopen("/etc/ld.so.cache", "re");
  struct text bytes = {0};
  char piece[4096];
  for (size_t size; file && (size = fread(piece, 1, sizeof piece, file));)
    text_add_bytes(&bytes, piece, size);
  if (file)
    fclose(file);

  /* An older table may come first. */
  const char *start = bytes.length ? memmem(bytes.bytes, bytes.length, magic, strlen(magic)) : NULL;
  const struct cache *cache = (const void *)start;
  size_t size = start ? bytes.bytes + bytes.length - start : 0;
  bool found = false;
  if (size >= sizeof *cache && cache->count <= (size - sizeof *cache) / sizeof *cache->entries)
    for (uint32_t i = 0; i < cache->count && !found; i++) {
      uint32_t name = cache->entries[i].name, path = cache->entries[i].path;
      found = name < size && path < size && !strcmp(start + name, search->name) &&
              search->take(start + path, search->context);
    }
  text_free(&bytes);
  return found;
}

/* The loader's built-in folders differ between systems, so it is asked for those of the C library,
 * which has no list of its own. */
static bool in_system_folders(const struct search *search) {
  void *library = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
  Dl_serinfo sizes;
  bool found = false;
  if (library && !dlinfo(library, RTLD_DI_SERINFOSIZE, &sizes)) {
    Dl_serinfo *info = must_have(malloc(sizes.dls_size + sizeof sizes));
    *info = sizes;
    unsigned count = dlinfo(library, RTLD_DI_SERINFO, info) ? 0 : info->dls_cnt;
    const Dl_serpath *folders = info->dls_serpath;
    for (unsigned i = 0; i < count && !found; i++)
      found = in_folders(search, folders[i].dls_name, "");
    free(info);
  }
  if (library)
    dlclose(library);
  return found;
}

bool library_search(const struct dependent *dependent, const char *name,
                    bool (*take)(const char *path, void *context), void *context) {
  const struct search search = {name, take, context};
  if (strchr(name, '/')) {
    char array[PATH_MAX];
    struct text path = text_in(array, sizeof array);
    add_expanded(&path, name, strlen(name), dependent->folder);
    return !path.failed && take(array, context);
  }
  for (const struct dependent *owner = dependent->runpath ? NULL : dependent; owner;
       owner = owner->loader)
    if (!owner->runpath && in_folders(&search, owner->rpath, owner->folder))
      return true;
  return in_folders(&search, getenv("LD_LIBRARY_PATH"), dependent->folder) ||
         in_folders(&search, dependent->runpath, dependent->folder) || in_cache(&search) ||
         in_system_folders(&search);
}
