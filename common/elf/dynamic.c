/* Looks symbols up in an object's hash table. It uses no string function of libc, since a sanitizer
 * may intercept even strcmp, and may be the one whose start-up brought us here. */
#include "common/elf/dynamic.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/auxv.h>

#define VERSION_HIDDEN 0x8000

static bool is_same(const char *a, const char *b) {
  while (*a && *a == *b)
    a++, b++;
  return *a == *b;
}

const char *base_name(const char *path) {
  const char *base = path;
  for (; *path; path++)
    if (*path == '/')
      base = path + 1;
  return base;
}

static const ElfW(Dyn) * entry_of(const struct link_map *object, long tag, unsigned index) {
  for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag && index-- == 0)
      return entry;
  return NULL;
}

uintptr_t dynamic_value(const struct link_map *object, long tag) {
  const ElfW(Dyn) *entry = entry_of(object, tag, 0);
  return entry ? entry->d_un.d_val : 0;
}

/* The loader relocates these entries only where they are writable, which the vDSO's are not. That
 * may be linked at 0, or as gVisor's is, at an address in the kernel's half. */
const void *dynamic_table(const struct link_map *object, long tag) {
  uintptr_t address = dynamic_value(object, tag);
  bool is_as_linked = address < object->l_addr || (sizeof address == 8 && (intptr_t)address < 0);
  return (const void *)(address && is_as_linked ? address + object->l_addr : address);
}

struct search {
  const struct link_map *object;
  const char *name, *strings;
  const ElfW(Sym) * symbols, *found;
  const ElfW(Half) * versions;
};

/* Whether a symbol with this index serves a program that asks for `version`. */
static bool has_version(const struct search *search, unsigned index, const char *version) {
  if (index <= VER_NDX_GLOBAL)
    return true;
  const ElfW(Verdef) *entry = dynamic_table(search->object, DT_VERDEF);
  while (entry && entry->vd_ndx != index)
    entry = entry->vd_next ? (const void *)((const char *)entry + entry->vd_next) : NULL;
  const ElfW(Verdaux) *names = entry ? (const void *)((const char *)entry + entry->vd_aux) : NULL;
  return names && is_same(search->strings + names->vda_name, version);
}

/* Returns true at the version that was asked for, or else at the default one. An old one serves
 * where there is no other, as __xstat. */
static bool consider(struct search *search, size_t index) {
  const ElfW(Sym) *symbol = &search->symbols[index];
  const char *name = search->strings + symbol->st_name, *rest = search->name;
  while (*name && *name == *rest)
    name++, rest++;
  if (symbol->st_shndx == SHN_UNDEF || *name || (*rest && *rest != '@'))
    return false;
  unsigned version = search->versions ? search->versions[index] : VER_NDX_GLOBAL;
  if (*rest && !has_version(search, version & ~VERSION_HIDDEN, rest + 1))
    return false;
  search->found = symbol;
  return *rest || !(version & VERSION_HIDDEN);
}

static void search_gnu_hash(struct search *search, const uint32_t *table) {
  uint32_t hash = 5381, bucket_count = table[0], first_hashed = table[1];
  for (const char *at = search->name; *at && *at != '@'; at++)
    hash = hash * 33 + (unsigned char)*at;
  const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(table + 4) + table[2]);
  const uint32_t *chain = buckets + bucket_count;
  for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
    uint32_t link = chain[index - first_hashed];
    if (((link | 1) == (hash | 1) && consider(search, index)) || link & 1)
      return;
  }
}

/* The older table is rare enough to use only for its count of symbols. */
static void search_all(struct search *search, const Elf_Symndx *table) {
  for (size_t index = 1; index < table[1]; index++)
    if (consider(search, index))
      return;
}

void *symbol_in(const struct link_map *object, const char *name) {
  struct search search = {.object = object,
                          .name = name,
                          .strings = dynamic_table(object, DT_STRTAB),
                          .symbols = dynamic_table(object, DT_SYMTAB),
                          .versions = dynamic_table(object, DT_VERSYM)};
  if (!search.strings || !search.symbols)
    return NULL;
  const void *table = dynamic_table(object, DT_GNU_HASH);
  if (table)
    search_gnu_hash(&search, table);
  else if ((table = dynamic_table(object, DT_HASH)))
    search_all(&search, table);
  if (!search.found)
    return NULL;
  void *address = (void *)(object->l_addr + search.found->st_value);
  if (ELF32_ST_TYPE(search.found->st_info) == STT_GNU_IFUNC)
    return ((void *(*)(unsigned long, void *))address)(getauxval(AT_HWCAP), NULL);
  return address;
}

void *symbol_from(const struct link_map *object, const struct link_map *end, const char *name) {
  void *found = NULL;
  for (; object && object != end && !found; object = object->l_next)
    found = symbol_in(object, name);
  return found;
}

static bool is_named(const struct link_map *object, const char *name) {
  const ElfW(Dyn) *soname = entry_of(object, DT_SONAME, 0);
  const char *strings = dynamic_table(object, DT_STRTAB);
  return (soname && strings && is_same(strings + soname->d_un.d_val, name)) ||
         is_same(base_name(object->l_name), base_name(name));
}

const struct link_map *needed_object(const struct link_map *object, unsigned index) {
  const ElfW(Dyn) *needed = entry_of(object, DT_NEEDED, index);
  const char *strings = dynamic_table(object, DT_STRTAB);
  const struct link_map *found = needed && strings ? first_object() : NULL;
  while (found && !is_named(found, strings + needed->d_un.d_val))
    found = found->l_next;
  return found;
}
