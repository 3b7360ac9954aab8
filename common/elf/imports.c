/* Rewrites slots of a library's global offset table, which its relocations lead to. */
#include "common/elf/imports.h"

#include <string.h>
#include <sys/mman.h>

#include "common/base/sys.h"

#if __ELF_NATIVE_CLASS == 64
#define SYMBOL_OF ELF64_R_SYM
#else
#define SYMBOL_OF ELF32_R_SYM
#endif

static uintptr_t value_of(const struct object *library, int name) {
  for (const ElfW(Dyn) *tag = (const ElfW(Dyn) *)library->dynamic; tag->d_tag != DT_NULL; tag++)
    if (tag->d_tag == name)
      return tag->d_un.d_val;
  return 0;
}

/* On most machines the loader has already added the bias. */
static uintptr_t address_of(const struct object *library, int name) {
  uintptr_t value = value_of(library, name);
  return value < library->start ? value + library->bias : value;
}

static bool write_slot(const struct object *library, uintptr_t slot, void *function) {
  uintptr_t mask = ~(uintptr_t)(page_size() - 1), page = slot & mask;
  bool read_only = page >= (library->relro_start & mask) && page < (library->relro_end & mask);
  if (read_only && sys_call(SYS_mprotect, page, page_size(), PROT_READ | PROT_WRITE) < 0)
    return false;
  __atomic_store_n((void **)slot, function, __ATOMIC_RELEASE);
  if (read_only)
    sys_call(SYS_mprotect, page, page_size(), PROT_READ);
  return true;
}

/* Both forms of relocation begin alike. */
static bool replace_in(const struct object *library, const struct import *imports, int table,
                       int table_size, bool has_addends) {
  const ElfW(Sym) *symbols = (const ElfW(Sym) *)address_of(library, DT_SYMTAB);
  const char *names = (const char *)address_of(library, DT_STRTAB);
  uintptr_t at = address_of(library, table), end = at + value_of(library, table_size);
  if (!symbols || !names)
    return false;
  for (; at && at < end; at += has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel))) {
    const ElfW(Rel) *relocation = (const ElfW(Rel) *)at;
    const char *name = names + symbols[SYMBOL_OF(relocation->r_info)].st_name;
    for (const struct import *import = imports; import->name; import++)
      if (!strcmp(name, import->name) &&
          !write_slot(library, library->bias + relocation->r_offset, import->function))
        return false;
  }
  return true;
}

bool imports_replace(const struct object *library, const struct import *imports) {
  return replace_in(library, imports, DT_RELA, DT_RELASZ, true) &&
         replace_in(library, imports, DT_REL, DT_RELSZ, false) &&
         replace_in(library, imports, DT_JMPREL, DT_PLTRELSZ,
                    value_of(library, DT_PLTREL) == DT_RELA);
}
