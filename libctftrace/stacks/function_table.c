/* Copies a symbol table out of a file, since a mapping would fault if the file were cut short. */
#include "libctftrace/stacks/function_table.h"

#include <fcntl.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "common/base/table.h"
#include "common/elf/function_name.h"
#include "libctftrace/state/process.h"

struct function_table {
  struct function_symbol *slots; /* NULL, or a hash table that is at most half full. */
  size_t mask;
  const char *lack; /* Why a function may not be in it. */
  bool has_complained;
};

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset) {
  for (long got; size; bytes = (char *)bytes + got, size -= got, offset += got)
    if ((got = sys_call(SYS_preadv, fd, (&(struct iovec){bytes, size}), 1, (unsigned long)offset,
                        (unsigned long)(offset >> 32))) <= 0)
      return false;
  return true;
}

/* A NUL follows the bytes. */
static void *read_section(int fd, const ElfW(Shdr) * section) {
  void *bytes = pages_alloc(section->sh_size + 1);
  if (bytes && read_at(fd, bytes, section->sh_size, section->sh_offset))
    return bytes;
  pages_free(bytes, section->sh_size + 1);
  return NULL;
}

static struct function_symbol *slot_of(const struct function_table *table, uintptr_t address) {
  for (size_t at = table_first_slot(address);; at++) {
    struct function_symbol *slot = &table->slots[at & table->mask];
    if (!slot->address || slot->address == address)
      return slot;
  }
}

static bool is_function(const ElfW(Sym) * symbol) {
  return ELF32_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_value;
}

static bool fill(struct function_table *table, int fd, const ElfW(Shdr) * section,
                 const ElfW(Shdr) * text_section, uintptr_t bias) {
  ElfW(Sym) *symbols = read_section(fd, section);
  const char *texts = symbols ? read_section(fd, text_section) : NULL;
  size_t count = texts ? section->sh_size / sizeof *symbols : 0, functions = 0;
  for (size_t i = 0; i < count; i++)
    functions += is_function(&symbols[i]);
  for (table->mask = 1; table->mask < 2 * functions;)
    table->mask = 2 * table->mask + 1;
  table->slots = texts ? pages_alloc((table->mask + 1) * sizeof *table->slots) : NULL;
  for (const ElfW(Sym) *at = symbols; table->slots && at < symbols + count; at++) {
    if (!is_function(at) || at->st_name >= text_section->sh_size)
      continue;
    struct function_symbol *slot = slot_of(table, bias + at->st_value);
    if (!slot->address || symbol_is_plainer(texts + at->st_name, slot->symbol))
      *slot = (struct function_symbol){bias + at->st_value, texts + at->st_name, 0};
  }
  pages_free(symbols, section->sh_size + 1);
  return table->slots;
}

/* The headers and the build id lie at the start of both the file and its first mapping. */
static bool is_file_of(int fd, const struct object *object, ElfW(Ehdr) * header) {
  unsigned char id[BUILD_ID_MAX];
  bool has_id = object->build_id_size && object->build_id_at < object->first_mapping_end;
  return read_at(fd, header, sizeof *header, 0) &&
         !memcmp(header, (const void *)object->start, sizeof *header) &&
         (!has_id || (read_at(fd, id, object->build_id_size, object->build_id_at - object->start) &&
                      !memcmp(id, object->build_id, object->build_id_size)));
}

static bool read_header(int fd, const ElfW(Ehdr) * file, size_t index, ElfW(Shdr) * section) {
  return read_at(fd, section, sizeof *section, file->e_shoff + index * sizeof *section);
}

/* Returns the table's `lack`. */
static const char *read_file(struct function_table *table, int fd, const struct object *object) {
  ElfW(Ehdr) header;
  ElfW(Shdr) section, best = {0}, texts;
  if (!is_file_of(fd, object, &header))
    return "has changed since it was loaded";
  for (size_t i = 0; i < header.e_shnum && read_header(fd, &header, i, &section); i++)
    if (section.sh_type == SHT_SYMTAB || (section.sh_type == SHT_DYNSYM && !best.sh_type))
      best = section;
  if (best.sh_type && !(read_header(fd, &header, best.sh_link, &texts) &&
                        fill(table, fd, &best, &texts, object->bias)))
    return "has a symbol table that cannot be read";
  return "is stripped";
}

static struct function_table *read_table(struct module *module) {
  static struct function_table none = {.lack = "has too many symbols for the memory that is left"};
  process_lock();
  if (!module->functions) {
    struct function_table *table = arena_alloc(&process.arena, sizeof *table);
    int fd = sys_open(AT_FDCWD, module->path, O_RDONLY | O_NONBLOCK, 0);
    if (table)
      table->lack = fd < 0 ? "cannot be opened" : read_file(table, fd, &module->object);
    sys_close(&fd);
    /* The program itself can still be had after an upgrade. */
    if (table && !table->slots && !*module->name &&
        (fd = sys_open(AT_FDCWD, "/proc/self/exe", O_RDONLY, 0)) >= 0)
      table->lack = read_file(table, fd, &module->object);
    sys_close(&fd);
    STORE_RELEASE(module->functions, table ?: &none);
  }
  process_unlock();
  return module->functions;
}

struct function_symbol *function_symbol_at(struct module *module, uintptr_t address) {
  const struct function_table *table = LOAD_ACQUIRE(module->functions) ?: read_table(module);
  struct function_symbol *slot = table->slots ? slot_of(table, address) : NULL;
  return slot && slot->address ? slot : NULL;
}

void function_table_complain(struct module *module) {
  struct function_table *table = LOAD_ACQUIRE(module->functions) ?: read_table(module);
  if (!LOAD(table->has_complained) &&
      !__atomic_exchange_n(&table->has_complained, true, __ATOMIC_RELAXED))
    log_line("%.*s %s, so rules cannot pick its functions by name; those with no name are "
             "recorded, and `ctftrace print -e` can pick among them",
             300, module->path, table->lack);
}
