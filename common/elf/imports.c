/* Rewrites slots of a library's global offset table, which its relocations lead to. */
#include "common/elf/imports.h"

#include <string.h>

#include "common/elf/dynamic.h"

#if __ELF_NATIVE_CLASS == 64
#define SYMBOL_OF ELF64_R_SYM
#else
#define SYMBOL_OF ELF32_R_SYM
#endif

/* Both forms of relocation begin alike. `locked` is a range that cannot be written. */
static bool replace_in(const struct link_map *library, const struct import *imports,
                       struct relro fixed, struct relro locked, int table, int table_size,
                       bool has_addends) {
  const ElfW(Sym) *symbols = dynamic_table(library, DT_SYMTAB);
  const char *names = dynamic_table(library, DT_STRTAB);
  uintptr_t at = (uintptr_t)dynamic_table(library, table);
  uintptr_t end = at + dynamic_value(library, table_size);
  if (!symbols || !names)
    return false;
  for (; at && at < end; at += has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel))) {
    const ElfW(Rel) *relocation = (const ElfW(Rel) *)at;
    const ElfW(Sym) *symbol = &symbols[SYMBOL_OF(relocation->r_info)];
    const char *name = names + symbol->st_name;
    uintptr_t slot = library->l_addr + relocation->r_offset;
    /* A symbol with a value is what other objects call, and a variable is the library's to set. */
    if (!*name || symbol->st_value ||
        (table != DT_JMPREL && (slot < fixed.start || slot >= fixed.end)))
      continue;
    for (const struct import *import = imports; import->name; import++) {
      if (strcmp(name, import->name) != 0)
        continue;
      if (slot >= locked.start && slot < locked.end)
        return false;
      __atomic_store_n((void **)slot, import->function, __ATOMIC_RELEASE);
    }
  }
  return true;
}

static bool replace_all(const struct object *library, const struct import *imports,
                        struct relro locked) {
  const struct link_map map = {.l_addr = library->bias, .l_ld = (ElfW(Dyn) *)library->dynamic};
  return replace_in(&map, imports, library->relro, locked, DT_RELA, DT_RELASZ, true) &&
         replace_in(&map, imports, library->relro, locked, DT_REL, DT_RELSZ, false) &&
         replace_in(&map, imports, library->relro, locked, DT_JMPREL, DT_PLTRELSZ,
                    dynamic_value(&map, DT_PLTREL) == DT_RELA);
}

bool imports_replace(const struct object *library, const struct import *imports) {
  bool is_open = relro_set_writable(library->relro, true);
  bool done = replace_all(library, imports, is_open ? (struct relro){0} : library->relro);
  relro_set_writable(library->relro, false);
  return done;
}

/* With all memory locked, a replacement fails at the first slot that it finds. */
bool imports_include(const struct object *library, const char *name) {
  return !replace_all(library, (const struct import[]){{name, NULL}, {NULL, NULL}},
                      (struct relro){.end = UINTPTR_MAX});
}
