/* Reads the same symbols as a traced program would; see function_names.h. */
#include "tools/control/function_names.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "common/elf/function_name.h"
#include "common/rules/rules_calls.h"
#include "tools/control/scan.h"
#include "tools/util/message.h"

struct search {
  struct name_check check;
  char *stripped; /* An instrumented file with no symbol table. */
};

/* Whether the file's dynamic symbols have that name, as an import or else as its own. */
static bool has_symbol(Elf *elf, const char *name, bool is_import) {
  GElf_Shdr header;
  GElf_Sym symbol;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    bool is_dynamic = gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM;
    for (int i = 0; is_dynamic && gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++)
      if ((symbol.st_shndx == SHN_UNDEF) == is_import &&
          !strcmp(elf_strptr(elf, header.sh_link, symbol.st_name) ?: "", name))
        return true;
  }
  return false;
}

static bool is_instrumented(Elf *elf) {
  return has_symbol(elf, "__cyg_profile_func_enter", true);
}

static void note_use(Elf *elf, const char *name, void *found) {
  (void)name;
  *(bool *)found |= is_instrumented(elf) || has_symbol(elf, "ctftrace_preloaded_2", false);
}

bool may_trace_functions(const char *path, pid_t pid) {
  bool found = false;
  scan_files(path, pid, note_use, &found);
  return found;
}

static void offer_symbols(struct name_check *check, Elf *elf, Elf_Scn *section, size_t texts) {
  Elf_Data *data = elf_getdata(section, NULL);
  GElf_Sym symbol;
  for (int i = 0; check->count && gelf_getsym(data, i, &symbol); i++) {
    const char *text = elf_strptr(elf, texts, symbol.st_name);
    char name[FUNCTION_NAME_SIZE];
    if (text && symbol.st_value && GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
      function_name_of(text, name);
      name_check_offer(check, name);
    }
  }
}

static void search_file(Elf *elf, const char *name, void *context) {
  struct search *search = context;
  bool is_stripped = true;
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
    if (gelf_getshdr(section, &header) &&
        (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)) {
      is_stripped &= header.sh_type == SHT_DYNSYM;
      offer_symbols(&search->check, elf, section, header.sh_link);
    }
  if (is_stripped && !search->stripped && is_instrumented(elf))
    search->stripped = must_have(strdup(name));
}

void check_function_names(const struct rules *rules, const char *source, const char *path,
                          pid_t pid) {
  static struct search search;
  search = (struct search){.check = name_check_of(rules)};
  if (!search.check.count)
    return;
  scan_files(path, pid, search_file, &search);
  if (search.check.count && search.stripped)
    die(EXIT_USAGE,
        "%s: %s is stripped, so its functions cannot be picked by name while recording; run a "
        "build that has its symbols, or record them all and pick with `ctftrace print -e`",
        source, search.stripped);
  name_check_report(&search.check, source, "so far");
  free(search.stripped);
}
