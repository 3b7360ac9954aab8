/* Looks addresses up in a binary. libdw's own look-ups scan every symbol each time, guess from the
 * nearest label, and need .debug_aranges, which clang leaves out. So this keeps sorted ranges. */
#include "tools/symbols/binary.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "common/elf/function_name.h"
#include "tools/symbols/demangle.h"
#include "tools/symbols/tail_calls.h"
#include "tools/util/message.h"
#include "tools/util/order.h"

enum { NESTING_MAX = 128 };

static const char UNREADABLE[] =
    "has debug information that is damaged, or in a form that this libdw cannot read";

/* Ranges */

struct range {
  uint64_t start, end;
  const char *symbol;
  Dwarf_Die die;
};

static void add_range(struct ranges *ranges, struct range range) {
  ranges->items = grow_to_hold(ranges->items, &ranges->capacity, ranges->count, sizeof range);
  ranges->items[ranges->count++] = range;
}

static void add_die_ranges(struct ranges *ranges, Dwarf_Die *die) {
  Dwarf_Addr base, start, end;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
    if (start > 1 && start < end) /* Linkers move discarded code to 0 or 1. */
      add_range(ranges, (struct range){start, end, .die = *die});
}

/* Among aliases the last is found, so the plainest name goes last. */
static int compare_ranges(const void *left, const void *right) {
  const struct range *a = left, *b = right;
  if (a->start != b->start)
    return a->start < b->start ? -1 : 1;
  if (!a->symbol || !b->symbol)
    return 0;
  return symbol_is_plainer(a->symbol, b->symbol) - symbol_is_plainer(b->symbol, a->symbol);
}

static void sort_ranges(struct ranges *ranges) {
  if (ranges->count)
    qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_ranges);
}

static struct range *find_range(const struct ranges *ranges, uint64_t address) {
  size_t begun = PARTITION_POINT(i, ranges->count, ranges->items[i].start <= address);
  return begun && address < ranges->items[begun - 1].end ? &ranges->items[begun - 1] : NULL;
}

/* Names */

static const char *readable(struct binary *binary, const char *symbol, bool *is_rust) {
  char *made = demangle(symbol, is_rust);
  const char *name = dict_string(&binary->set->names, made);
  free(made);
  return name;
}

static void name_frame(struct binary *binary, struct frame *frame, const char *symbol) {
  bool is_rust = false;
  frame->function = symbol ? readable(binary, symbol, &is_rust) : NULL;
  frame->standard = binary->runtime || (symbol && is_standard_symbol(symbol)) ||
                    (frame->file && is_standard_file(frame->file)) ||
                    (is_rust && is_standard_rust_name(frame->function));
}

/* The symbol table */

static bool open_binary(struct binary *binary) {
  /* A name without a slash, such as the vDSO's, is no file. */
  if (!binary->opened && strchr(binary->identity.path, '/'))
    binary->module =
        locate(&binary->set->locator, &binary->identity, &binary->session, &binary->flaw);
  binary->opened = true;
  return binary->module;
}

static void read_symbols(struct binary *binary) {
  if (binary->has_symbols || !open_binary(binary))
    return;
  binary->has_symbols = true;
  for (int i = 1, count = dwfl_module_getsymtab(binary->module); i < count; i++) {
    GElf_Sym symbol;
    GElf_Addr start;
    GElf_Word section;
    const char *name =
        dwfl_module_getsym_info(binary->module, i, &symbol, &start, &section, NULL, NULL);
    if (!name || !*name || !symbol.st_size || section == SHN_UNDEF)
      continue;
    struct range range = {start, start + symbol.st_size, .symbol = name};
    int type = GELF_ST_TYPE(symbol.st_info);
    if (type == STT_FUNC || type == STT_GNU_IFUNC)
      add_range(&binary->functions, range);
    else if (type == STT_OBJECT)
      add_range(&binary->variables, range);
  }
  sort_ranges(&binary->functions);
  sort_ranges(&binary->variables);
}

const char *binary_variable(struct binary *binary, uint64_t address, uint64_t *offset) {
  read_symbols(binary);
  const struct range *range = find_range(&binary->variables, address);
  if (!range)
    return NULL;
  *offset = address - range->start;
  return readable(binary, range->symbol, &(bool){0});
}

const char *binary_function(struct binary *binary, uint64_t address) {
  read_symbols(binary);
  const struct range *range = find_range(&binary->functions, address);
  if (!range)
    return NULL;
  char name[FUNCTION_NAME_SIZE];
  function_name_of(range->symbol, name);
  return dict_string(&binary->set->names, name);
}

struct frame_top binary_frame_top(struct binary *binary, uint64_t address) {
  return open_binary(binary) ? frame_top_at(binary->module, address) : (struct frame_top){0};
}

bool binary_is_entered_by(struct binary *binary, uint64_t address, bool (*accepts)(const char *)) {
  read_symbols(binary);
  Elf *elf = binary->module ? dwfl_module_getelf(binary->module, &(GElf_Addr){0}) : NULL;
  const uint64_t key[] = {elf ? function_start(elf, address) : 0, (uintptr_t)accepts};
  bool fresh, *found = dict_get(&binary->entered, key, sizeof key, sizeof *found, &fresh);
  for (size_t i = 0; fresh && key[0] && !*found && i < binary->functions.count; i++) {
    const struct range *from = &binary->functions.items[i];
    *found = accepts(from->symbol) && jumps_to(elf, from->start, from->end, key[0]);
  }
  return *found;
}

/* Debug data */

static bool has_section(Elf *elf, const char *name) {
  size_t names;
  GElf_Shdr header;
  if (!elf || elf_getshdrstrndx(elf, &names))
    return false;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
    if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
        !strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name))
      return true;
  return false;
}

/* Whether it has debug information, or libdw has found a separate file of that. */
static bool has_debug_data(const struct binary *binary) {
  const char *separate = NULL;
  dwfl_module_info(binary->module, NULL, NULL, NULL, NULL, NULL, NULL, &separate);
  return separate ||
         has_section(dwfl_module_getelf(binary->module, &(GElf_Addr){0}), ".debug_info");
}

bool binary_is_stripped(const struct binary *binary) {
  return binary->module && !binary->runtime && !has_debug_data(binary) &&
         !has_section(dwfl_module_getelf(binary->module, &(GElf_Addr){0}), ".symtab");
}

/* dwz moves what binaries share into a file of its own. Without that, names would be wrong. */
static bool lacks_supplement(Dwarf *dwarf) {
  Elf *elf = dwarf_getelf(dwarf);
  return (has_section(elf, ".debug_sup") || has_section(elf, ".gnu_debugaltlink")) &&
         !dwarf_getalt(dwarf);
}

static void read_units(struct binary *binary) {
  if (binary->has_units || !open_binary(binary))
    return;
  binary->has_units = true;
  Dwarf *dwarf = dwfl_module_getdwarf(binary->module, &binary->dwarf_bias);
  if (dwarf && lacks_supplement(dwarf)) {
    binary->flaw =
        "has debug information in a supplementary file that is missing or that libdw cannot read";
    return;
  }
  Dwarf_Die die;
  Dwarf_CU *unit = NULL;
  int status = -1;
  while (dwarf && !(status = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)))
    add_die_ranges(&binary->units, &die);
  if ((status < 0 || !binary->units.count) && has_debug_data(binary))
    binary->flaw = UNREADABLE;
  sort_ranges(&binary->units);
}

/* Functions nest anywhere: in name spaces, in classes, and as lambdas in other functions. */
static void collect_functions(struct ranges *functions, Dwarf_Die *parent, int depth) {
  Dwarf_Die die;
  if (depth == NESTING_MAX || dwarf_child(parent, &die))
    return;
  do {
    if (dwarf_tag(&die) == DW_TAG_subprogram)
      add_die_ranges(functions, &die);
    collect_functions(functions, &die, depth + 1);
  } while (!dwarf_siblingof(&die, &die));
}

static const struct ranges *functions_of(struct binary *binary, Dwarf_Die *unit) {
  bool fresh;
  struct ranges *functions =
      dict_get(&binary->unit_functions, &unit->addr, sizeof unit->addr, sizeof *functions, &fresh);
  if (fresh) {
    Dwarf_Die split = {0};
    uint8_t type = 0;
    dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    if (type == DW_UT_skeleton && !split.addr)
      binary->flaw = "has debug information in .dwo files that are missing";
    collect_functions(functions, type == DW_UT_skeleton && split.addr ? &split : unit, 0);
    sort_ranges(functions);
  }
  return functions;
}

/* Finds the call that is inlined right in `scope` and holds `address`, through any blocks. */
static bool find_inlined(Dwarf_Die *scope, Dwarf_Addr address, Dwarf_Die *found, int depth) {
  Dwarf_Die die;
  if (depth == NESTING_MAX || dwarf_child(scope, &die))
    return false;
  do {
    int tag = dwarf_tag(&die);
    if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0) {
      *found = die;
      return true;
    }
    if (tag == DW_TAG_lexical_block && find_inlined(&die, address, found, depth + 1))
      return true;
  } while (!dwarf_siblingof(&die, &die));
  return false;
}

static const char *die_text(Dwarf_Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool die_number(Dwarf_Die *die, unsigned name, Dwarf_Word *number) {
  Dwarf_Attribute attribute;
  return !dwarf_formudata(dwarf_attr(die, name, &attribute), number);
}

/* A C++ function of internal linkage has its full name only in the symbol table. */
static const char *die_name(Dwarf_Die *die, const char *symbol) {
  const char *linkage = die_text(die, DW_AT_linkage_name), *plain = die_text(die, DW_AT_name);
  if (!linkage)
    linkage = die_text(die, DW_AT_MIPS_linkage_name);
  if (linkage && is_mangled(linkage))
    return linkage;
  return plain && !(symbol && is_mangled(symbol)) ? plain : symbol;
}

/* A compiler may record a path from the folder that it ran in. */
static const char *whole_path(struct binary *binary, Dwarf_Die *unit, const char *path) {
  const char *folder = die_text(unit, DW_AT_comp_dir);
  if (!path || *path == '/' || !folder || *folder != '/')
    return path;
  return dict_format(&binary->set->names, "%s/%s", folder, path);
}

static void set_call_site(struct binary *binary, struct frame *frame, Dwarf_Die *inlined) {
  Dwarf_Die unit;
  Dwarf_Files *files;
  Dwarf_Word file, line;
  if (die_number(inlined, DW_AT_call_file, &file) && die_number(inlined, DW_AT_call_line, &line) &&
      dwarf_diecu(inlined, &unit, NULL, NULL) && !dwarf_getsrcfiles(&unit, &files, NULL)) {
    frame->file = whole_path(binary, &unit, dwarf_filesrc(files, file, NULL, NULL));
    frame->line = line;
  }
}

static void set_line(struct binary *binary, struct frame *frame, Dwarf_Die *unit,
                     Dwarf_Addr address) {
  Dwarf_Lines *lines;
  if (dwarf_hasattr(unit, DW_AT_stmt_list) && dwarf_getsrclines(unit, &lines, &(size_t){0}))
    binary->flaw = UNREADABLE;
  Dwarf_Line *line = dwarf_getsrc_die(unit, address);
  int number;
  if (line && !dwarf_lineno(line, &number) && number > 0) {
    frame->file = whole_path(binary, unit, dwarf_linesrc(line, NULL, NULL));
    frame->line = number;
  }
}

void binary_describe(struct binary *binary, uint64_t address, struct frame *frame) {
  read_symbols(binary);
  const struct range *symbol = find_range(&binary->functions, address);
  const char *name = symbol ? symbol->symbol : NULL;
  if (!binary->runtime || binary->set->standard_lines)
    read_units(binary);
  address -= binary->dwarf_bias;
  struct range *unit = find_range(&binary->units, address);
  const struct range *function =
      unit ? find_range(functions_of(binary, &unit->die), address) : NULL;
  if (function) {
    /* From the outside in: each inlined call says where its caller stands. */
    Dwarf_Die scope = function->die, inlined;
    name = die_name(&scope, name);
    for (int depth = 0; depth < NESTING_MAX && find_inlined(&scope, address, &inlined, 0);
         depth++) {
      struct frame *outer = must_have(malloc(sizeof *outer));
      *outer = *frame;
      set_call_site(binary, outer, &inlined);
      name_frame(binary, outer, name);
      frame->outer = outer;
      scope = inlined;
      name = die_name(&scope, NULL);
    }
  }
  if (unit)
    set_line(binary, frame, &unit->die, address);
  name_frame(binary, frame, name);
  binary->lacked_name |= !name;
}

void binary_init(struct binary *binary, struct binary_set *set, const struct identity *identity) {
  *binary = (struct binary){*identity, set, .runtime = runtime_of_module(identity->path)};
}

void binary_free(struct binary *binary) {
  for (size_t i = 0; i < binary->unit_functions.count; i++)
    free(((struct ranges *)binary->unit_functions.records[i])->items);
  dict_free(&binary->unit_functions);
  dict_free(&binary->entered);
  free(binary->functions.items);
  free(binary->variables.items);
  free(binary->units.items);
  dwfl_end(binary->session);
}
