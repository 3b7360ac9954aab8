/* Reads ELF files for their declarations and their needed libraries; see scan.h. */
#include "tools/control/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctftrace/inline.h>

#include "common/format/files.h"
#include "libctftrace/ctf/description.h"
#include "tools/control/library_search.h"
#include "tools/control/proc.h"
#include "tools/util/message.h"

struct object {
  struct object *next;
  struct dependent dependent;
  const char *name; /* As it was asked for. */
  char *folder;
  struct stat status;
  Elf *elf;
  GElf_Ehdr header;
  const char *bytes;
  size_t size, segments;
};

/* Objects are read in the loader's order, breadth first, and each only once. */
struct scan {
  struct object *first, **last;
  const struct object *dependent;
  const char *needed;
  bool is_quiet;
};

/* It has one of the two functions. */
struct visitor {
  outline_visitor *outline;
  file_visitor *file;
  void *context;
};

static void object_free(struct object *object) {
  elf_end(object->elf);
  free(object->folder);
  free(object);
}

static const char *read_elf(struct object *object, int fd) {
  const unsigned char native = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? ELFDATA2MSB : ELFDATA2LSB;
  if (fstat(fd, &object->status) || !S_ISREG(object->status.st_mode))
    return "not a file; name a program, a library or a pid";
  elf_version(EV_CURRENT);
  object->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
  if (!object->elf || elf_kind(object->elf) != ELF_K_ELF)
    return "not an ELF program or library; for a script, name the program that it runs";
  object->bytes = elf_rawfile(object->elf, &object->size);
  if (!object->bytes || !gelf_getehdr(object->elf, &object->header) ||
      elf_getphdrnum(object->elf, &object->segments))
    return "a damaged ELF file";
  elf_cntl(object->elf, ELF_C_FDDONE);
  return object->header.e_ident[EI_DATA] == native
             ? NULL
             : "built for the other byte order; list it on such a machine";
}

static struct object *object_open(const char *path, const char **why) {
  struct object *object = must_have(calloc(1, sizeof *object));
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  *why = fd < 0 ? strerror(errno) : read_elf(object, fd);
  if (fd >= 0)
    close(fd);
  if (!*why)
    return object;
  object_free(object);
  return NULL;
}

static bool is_inside(const struct object *object, const GElf_Phdr *segment) {
  return segment->p_offset <= object->size && segment->p_filesz <= object->size - segment->p_offset;
}

/* Only what is loaded counts: debugging information may describe events that were optimized out. */
static bool object_scan(const struct object *object, const struct visitor *visitor) {
  if (visitor->file) {
    visitor->file(object->elf, object->name, visitor->context);
    return true;
  }
  outline_visitor *visit = visitor->outline;
  void *context = visitor->context;
  bool whole = object->segments || object->header.e_type == ET_REL;
  if (object->header.e_type == ET_REL)
    description_scan(object->bytes, object->size, visit, context);
  for (size_t i = 0; i < object->segments; i++) {
    GElf_Phdr segment;
    if (!gelf_getphdr(object->elf, i, &segment) || !is_inside(object, &segment))
      whole = false;
    else if (segment.p_type == PT_LOAD)
      description_scan(object->bytes + segment.p_offset, segment.p_filesz, visit, context);
  }
  if (!whole)
    complain("%s: the file is cut off, so events may be missing", object->name);
  return whole;
}

static bool find_segment(const struct object *object, unsigned type, const GElf_Addr *holding,
                         GElf_Phdr *segment) {
  for (size_t i = 0; i < object->segments; i++)
    if (gelf_getphdr(object->elf, i, segment) && segment->p_type == type &&
        is_inside(object, segment) && (!holding || *holding - segment->p_vaddr < segment->p_filesz))
      return true;
  return false;
}

/* Goes through the entries with one tag, from `*index` on. Sections may have been stripped. */
static bool next_entry(Elf_Data *dynamic, int *index, GElf_Sxword tag, GElf_Xword *value) {
  for (GElf_Dyn entry; gelf_getdyn(dynamic, (*index)++, &entry) && entry.d_tag != DT_NULL;)
    if (entry.d_tag == tag) {
      *value = entry.d_un.d_val;
      return true;
    }
  return false;
}

static const char *next_string(const struct object *object, Elf_Data *dynamic, int *index,
                               GElf_Sxword tag) {
  GElf_Xword table, offset;
  GElf_Phdr segment;
  if (!next_entry(dynamic, &(int){0}, DT_STRTAB, &table) ||
      !next_entry(dynamic, index, tag, &offset))
    return NULL;
  GElf_Addr address = table + offset;
  if (!find_segment(object, PT_LOAD, &address, &segment))
    return NULL;
  size_t at = address - segment.p_vaddr;
  const char *string = object->bytes + segment.p_offset + at;
  return memchr(string, 0, segment.p_filesz - at) ? string : NULL;
}

static void queue(struct scan *scan, struct object *object, const char *name, const char *path) {
  for (const struct object *known = scan->first; known; known = known->next)
    if (known->status.st_ino == object->status.st_ino &&
        known->status.st_dev == object->status.st_dev) {
      object_free(object);
      return;
    }
  object->name = name;
  object->folder = must_have(strdup(path));
  object->dependent.folder = dirname(object->folder);
  object->dependent.loader = scan->dependent ? &scan->dependent->dependent : NULL;
  *scan->last = object;
  scan->last = &object->next;
}

static bool take_library(const char *path, void *context) {
  struct scan *scan = context;
  const char *why;
  struct object *object = object_open(path, &why);
  if (!object)
    return false;
  bool fits = object->header.e_machine == scan->first->header.e_machine &&
              object->header.e_ident[EI_CLASS] == scan->first->header.e_ident[EI_CLASS];
  if (fits)
    queue(scan, object, scan->needed, path);
  else
    object_free(object);
  return fits;
}

static bool is_queued(const struct scan *scan, const char *name) {
  for (const struct object *known = scan->first->next; known; known = known->next)
    if (!strcmp(known->name, name))
      return true;
  return false;
}

static void queue_needed(struct scan *scan, struct object *object) {
  GElf_Phdr segment;
  if (!find_segment(object, PT_DYNAMIC, NULL, &segment))
    return;
  Elf_Data *dynamic =
      elf_getdata_rawchunk(object->elf, segment.p_offset, segment.p_filesz, ELF_T_DYN);
  object->dependent.rpath = next_string(object, dynamic, &(int){0}, DT_RPATH);
  object->dependent.runpath = next_string(object, dynamic, &(int){0}, DT_RUNPATH);
  scan->dependent = object;
  for (int index = 0; (scan->needed = next_string(object, dynamic, &index, DT_NEEDED));)
    if (!is_queued(scan, scan->needed) &&
        !library_search(&object->dependent, scan->needed, take_library, scan) && !scan->is_quiet)
      warning("%s needs %s, which was not found, so its events are not listed; "
              "set LD_LIBRARY_PATH",
              object->name, scan->needed);
}

static void scan_open(struct scan *scan, struct object *program, const char *path) {
  char real[PATH_MAX];
  scan->last = &scan->first;
  queue(scan, program, path, realpath(path, real) ? real : path);
  for (struct object *object = scan->first; object; object = object->next)
    queue_needed(scan, object);
}

static void scan_close(struct scan *scan) {
  for (struct object *next; scan->first; scan->first = next) {
    next = scan->first->next;
    object_free(scan->first);
  }
}

static bool visit_program(const char *path, const struct visitor *visitor) {
  struct scan scan = {.is_quiet = visitor->file};
  const char *why;
  bool complete = true;
  struct object *program = object_open(path, &why);
  if (!program)
    die(EXIT_FAILED, "%s: %s", path, why);
  scan_open(&scan, program, path);
  for (const struct object *object = scan.first; object; object = object->next)
    complete &= object_scan(object, visitor);
  scan_close(&scan);
  return complete;
}

/* Looks in the first loaded segments; the very first has the names of the dynamic symbols. */
static const char *find_loaded(const struct object *object, size_t most, const char *bytes,
                               size_t size) {
  const char *found = NULL;
  GElf_Phdr segment;
  for (size_t i = 0; i < object->segments && most && !found; i++)
    if (gelf_getphdr(object->elf, i, &segment) && segment.p_type == PT_LOAD &&
        is_inside(object, &segment)) {
      found = memmem(object->bytes + segment.p_offset, segment.p_filesz, bytes, size);
      most--;
    }
  return found;
}

struct linkage scan_linkage(const char *path) {
  struct scan scan = {.is_quiet = true};
  struct linkage linkage = {0};
  struct object *program = object_open(path, &(const char *){NULL});
  if (!program)
    return linkage;
  scan_open(&scan, program, path);
  linkage.needs_runtime = is_queued(&scan, RUNTIME_LIBRARY);
  linkage.needs_outdated = is_queued(&scan, OUTDATED_RUNTIME);
  for (const struct object *object = scan.first; object; object = object->next)
    if (find_loaded(object, 1, CTFTRACE_ENTRY_NAME_, sizeof CTFTRACE_ENTRY_NAME_))
      linkage.takes_runtime = true;
  scan_close(&scan);
  return linkage;
}

bool scan_finds_outdated(const char *path) {
  static const char magic[] = "\4ctftrace\1"; /* A name follows it, where here a NUL does. */
  struct object *object = object_open(path, &(const char *){NULL});
  if (!object)
    return false;
  const char *found = find_loaded(object, SIZE_MAX, magic, strlen(magic));
  bool is_outdated =
      found && found + sizeof magic <= object->bytes + object->size && found[strlen(magic)];
  object_free(object);
  return is_outdated;
}

/* The file may lie in another mount namespace, or have been replaced since it was loaded. */
static struct object *open_mapped(pid_t pid, const char *range, const char *name,
                                  const char **why) {
  char path[PATH_MAX + 64], program[PATH_MAX] = "";
  snprintf(path, sizeof path, "/proc/%d/map_files/%s", pid, range);
  struct object *object = object_open(path, why);
  if (object)
    return object;
  snprintf(path, sizeof path, "/proc/%d/exe", pid);
  if (readlink(path, program, sizeof program - 1) < 0 || strcmp(program, name) != 0)
    snprintf(path, sizeof path, "/proc/%d/root%s", pid, name);
  return object_open(path, why);
}

static bool scan_mapping(pid_t pid, char *line, const struct visitor *visitor) {
  char range[40], access[5], *name = strchr(line, '/');
  const char *why;
  if (!name || sscanf(line, "%39s %4s", range, access) != 2 || strcmp(access + 2, "xp") != 0)
    return true;
  name[strcspn(name, "\n")] = 0;
  struct object *object = open_mapped(pid, range, name, &why);
  if (!object) {
    if (visitor->outline)
      warning("%s: %s; its events are not listed", name, why);
    return true;
  }
  object->name = name;
  bool whole = object_scan(object, visitor);
  object_free(object);
  return whole;
}

static bool visit_process(pid_t pid, const struct visitor *visitor) {
  char *line = NULL;
  size_t capacity = 0;
  bool complete = true;
  FILE *maps = proc_open(pid, "maps");
  if (!maps && errno == ENOENT)
    die(EXIT_FAILED, "%d: no such process; for a file of this name, write ./%d", pid, pid);
  if (!maps)
    die(EXIT_FAILED, "%d: %s; run this as the user of that process", pid, strerror(errno));
  while (getline(&line, &capacity, maps) > 0)
    complete &= scan_mapping(pid, line, visitor);
  free(line);
  fclose(maps);
  return complete;
}

bool scan_program(const char *path, outline_visitor *visit, void *context) {
  return visit_program(path, &(struct visitor){visit, NULL, context});
}

bool scan_process(pid_t pid, outline_visitor *visit, void *context) {
  return visit_process(pid, &(struct visitor){visit, NULL, context});
}

void scan_files(const char *path, pid_t pid, file_visitor *visit, void *context) {
  const struct visitor visitor = {NULL, visit, context};
  if (path)
    visit_program(path, &visitor);
  else
    visit_process(pid, &visitor);
}
