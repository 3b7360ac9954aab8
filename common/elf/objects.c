/* Walks the list that the loader keeps for debuggers, and reads each object's program headers. */
#include "common/elf/objects.h"

#include <string.h>
#include <sys/auxv.h>

#include "common/base/sys.h"
#include "common/base/table.h"
#include "common/elf/dynamic.h"
#include "common/elf/peek.h"

enum { MAX_HEADERS = 64, MAX_NOTE_BYTES = 1024, MAX_LIST_LENGTH = 1 << 20 };

/* From version 2 on, the loader chains one of these for each namespace. */
struct name_space {
  struct r_debug debug;
  const struct name_space *next;
};

/* A program that names _r_debug itself has a stale copy of it; DT_DEBUG has the real one. */
static const struct name_space *first_name_space(void) {
  uintptr_t real = first_object() ? dynamic_value(first_object(), DT_DEBUG) : 0;
  return real ? (const struct name_space *)real : (const struct name_space *)&_r_debug;
}

/* dlopen appends to the list, so all entries up to the loader's own came with the program. */
static bool visit_list(const struct r_debug *list, bool is_first,
                       void (*visit)(const struct listed *entry)) {
  const struct link_map *previous = NULL;
  bool permanent = is_first && list->r_ldbase;
  struct listed entry = {.at = __atomic_load_n(&list->r_map, __ATOMIC_ACQUIRE),
                         .in_first_name_space = is_first};
  for (size_t count = 0; entry.at; count++) {
    entry.permanent = permanent;
    if (permanent)
      entry.copy = *entry.at;
    else if (peek(&entry.copy, (uintptr_t)entry.at, sizeof entry.copy) != sizeof entry.copy)
      return false;
    if (entry.copy.l_prev != previous || count == MAX_LIST_LENGTH)
      return false;
    visit(&entry);
    permanent = permanent && entry.copy.l_addr != list->r_ldbase;
    previous = entry.at;
    entry.at = entry.copy.l_next;
  }
  return true;
}

bool objects_visit(void (*visit)(const struct listed *entry)) {
  const struct name_space *first = first_name_space();
  bool whole = true;
  for (const struct name_space *space = first; space;
       space = space->debug.r_version >= 2 ? space->next : NULL)
    whole &= visit_list(&space->debug, space == first, visit);
  return whole;
}

static size_t round_up(size_t size, size_t unit) {
  return (size + unit - 1) & ~(unit - 1);
}

static void find_build_id(struct object *object, const ElfW(Phdr) * segment) {
  static unsigned char notes[MAX_NOTE_BYTES];
  uintptr_t address = object->bias + segment->p_vaddr;
  size_t size =
      peek(notes, address, segment->p_memsz < sizeof notes ? segment->p_memsz : sizeof notes);
  size_t unit = segment->p_align == 8 ? 8 : 4;
  ElfW(Nhdr) note;
  for (size_t at = 0; at + sizeof note <= size;) {
    memcpy(&note, notes + at, sizeof note);
    if (note.n_namesz > size || note.n_descsz > size)
      return;
    size_t name = at + sizeof note, value = round_up(name + note.n_namesz, unit);
    if (value + note.n_descsz > size)
      return;
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
        !memcmp(notes + name, ELF_NOTE_GNU, note.n_namesz) && note.n_descsz <= BUILD_ID_MAX) {
      object->build_id_at = address + value;
      object->build_id_size = note.n_descsz;
      memcpy(object->build_id, notes + value, note.n_descsz);
      return;
    }
    at = round_up(value + note.n_descsz, unit);
  }
}

static void read_search_tags(struct object *object) {
  static ElfW(Dyn) tags[64];
  size_t size = sizeof tags;
  for (uintptr_t at = object->dynamic; at && size == sizeof tags; at += size) {
    size = peek(tags, at, sizeof tags);
    for (const ElfW(Dyn) *tag = tags; tag < tags + size / sizeof *tags; tag++) {
      if (tag->d_tag == DT_NULL)
        return;
      object->has_rpath |= tag->d_tag == DT_RPATH;
      object->has_own_search |=
          tag->d_tag == DT_RUNPATH || (tag->d_tag == DT_FLAGS_1 && tag->d_un.d_val & DF_1_NODEFLIB);
    }
  }
}

static void add_segment(struct object *object, const ElfW(Phdr) * segment) {
  uintptr_t start = object->bias + segment->p_vaddr, end = start + segment->p_memsz;
  object->headers_hash = hash_add(hash_add(object->headers_hash, start), end);
  switch (segment->p_type) {
  case PT_LOAD: /* These come in ascending order. */
    if (!object->end) {
      object->start = start & ~(uintptr_t)(page_size() - 1);
      object->first_mapping_end = round_up(start + segment->p_filesz, page_size());
    } else if (segment->p_flags & PF_W && !object->gap &&
               round_up(object->end, page_size()) + page_size() <= start) {
      object->gap = object->end;
    }
    object->end = end;
    break;
  case PT_DYNAMIC:
    object->dynamic = start;
    break;
  case PT_GNU_EH_FRAME:
    object->eh_frame_hdr = start;
    break;
  case PT_GNU_RELRO:
    object->relro = (struct relro){start, end};
    break;
  case PT_NOTE:
    if (!object->build_id_size)
      find_build_id(object, segment);
    break;
  default:
    break;
  }
}

/* Headers are the entry's own if they put the dynamic section where the entry has it. */
static bool read_segments(struct object *object, const struct link_map *entry, uintptr_t address,
                          size_t count) {
  static ElfW(Phdr) segments[MAX_HEADERS];
  size_t size = count * sizeof *segments;
  if (count > MAX_HEADERS || peek(segments, address, size) != size)
    return false;
  *object = (struct object){.bias = entry->l_addr};
  for (size_t i = 0; i < count; i++)
    add_segment(object, &segments[i]);
  if (!object->end || object->dynamic != (uintptr_t)entry->l_ld)
    return false;
  read_search_tags(object);
  return true;
}

static bool read_from_start(struct object *object, const struct link_map *entry, uintptr_t start) {
  ElfW(Ehdr) header;
  return peek(&header, start, sizeof header) == sizeof header &&
         !memcmp(header.e_ident, ELFMAG, SELFMAG) &&
         read_segments(object, entry, start + header.e_phoff, header.e_phnum);
}

/* Only an object that was linked for a fixed address does not start at its bias. */
bool object_read(struct object *object, const struct link_map *entry) {
  if (read_from_start(object, entry, entry->l_addr) ||
      read_from_start(object, entry, getauxval(AT_SYSINFO_EHDR)))
    return true;
#if HAVE_FIND_OBJECT
  struct dl_find_object found;
  if (_dl_find_object(entry->l_ld, &found) == 0 &&
      read_from_start(object, entry, (uintptr_t)found.dlfo_map_start))
    return true;
#endif
  return !entry->l_prev && read_segments(object, entry, getauxval(AT_PHDR), getauxval(AT_PHNUM));
}
