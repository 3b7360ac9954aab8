/* Copies a buffer file out of a core dump, or from a file. */
#include "tools/control/image.h"

#include <ctype.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/format/files.h"
#include "libctftrace/ring/layout.h"
#include "tools/util/message.h"

static int open_or_die(const char *path) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    die(EXIT_FAILED, "%s: %m", path);
  return fd;
}

static _Noreturn void cannot_copy(void) {
  die(EXIT_FAILED, "cannot make a copy in memory: %m");
}

static int new_image(void) {
  int fd = memfd_create("ctftrace", MFD_CLOEXEC);
  if (fd < 0)
    cannot_copy();
  return fd;
}

/* Zeros stay holes. Returns false where the source ends early. */
static bool copy_sparse(int from, uint64_t from_offset, int to, uint64_t to_offset, uint64_t size) {
  static char block[65536], zeros[sizeof block];
  for (uint64_t done = 0; done < size;) {
    ssize_t got =
        pread(from, block, smaller(size - done, sizeof block), (off_t)(from_offset + done));
    if (got <= 0)
      return false;
    if (memcmp(block, zeros, got) != 0 && pwrite(to, block, got, (off_t)(to_offset + done)) != got)
      cannot_copy();
    done += got;
  }
  return true;
}

/* The part that is never used may be absent from the source. */
static int complete(int image) {
  struct buffer_header start;
  if (pread(image, &start, offsetof(struct buffer_header, token), 0) > 0 &&
      start.magic == BUFFER_MAGIC) {
    const struct geometry *geometry = &start.geometry;
    uint64_t size =
        geometry->rings_offset + geometry->ring_limit * geometry->ring_stride + LAYOUT_ALIGN;
    if (ftruncate(image, (off_t)smaller(size, INT64_MAX)) != 0)
      cannot_copy();
  }
  return image;
}

int image_of_file(const char *path) {
  int fd = open_or_die(path), image = new_image();
  for (off_t at = 0, end; (at = lseek(fd, at, SEEK_DATA)) >= 0; at = end) {
    end = lseek(fd, at, SEEK_HOLE);
    if (end <= at || !copy_sparse(fd, at, image, at, end - at))
      break;
  }
  close(fd);
  return complete(image);
}

/* One entry of the core's list of mapped files. */
struct mapping {
  uint64_t start, end, offset;
  const char *name;
};

struct core {
  const char *path;
  int fd;
  Elf *elf;
  struct mapping *mappings;
  size_t count;
  uint32_t pid;
};

static uint64_t word_at(const char *words, size_t size, size_t index) {
  uint32_t narrow;
  uint64_t wide;
  memcpy(size == 4 ? (void *)&narrow : &wide, words + index * size, size);
  return size == 4 ? narrow : wide;
}

/* NT_FILE: a count, a page size, three words for each mapping, and then the names. */
static void read_file_note(struct core *core, const char *note, size_t size) {
  size_t word = gelf_getclass(core->elf) == ELFCLASS32 ? 4 : 8;
  uint64_t count = size >= 2 * word ? word_at(note, word, 0) : 0;
  if (!count || count > (size / word - 2) / 3 || core->mappings)
    return;
  core->mappings = must_have(calloc(count, sizeof *core->mappings));
  const char *name = note + (2 + 3 * count) * word, *end = note + size;
  for (size_t i = 0; i < count && memchr(name, 0, end - name); i++, name += strlen(name) + 1)
    core->mappings[core->count++] =
        (struct mapping){word_at(note, word, 2 + 3 * i), word_at(note, word, 3 + 3 * i),
                         word_at(note, word, 4 + 3 * i) * word_at(note, word, 1), name};
}

static void read_notes(struct core *core) {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(core->elf, i, &segment); i++) {
    Elf_Data *notes = segment.p_type == PT_NOTE
                          ? elf_getdata_rawchunk(core->elf, (int64_t)segment.p_offset,
                                                 segment.p_filesz, ELF_T_NHDR)
                          : NULL;
    GElf_Nhdr note;
    for (size_t at = 0, name, body; notes && (at = gelf_getnote(notes, at, &note, &name, &body));)
      if (note.n_type == NT_FILE)
        read_file_note(core, (const char *)notes->d_buf + body, note.n_descsz);
      else if (note.n_type == NT_PRPSINFO &&
               note.n_descsz >= 112) /* Four ids and two texts end it. */
        memcpy(&core->pid, (const char *)notes->d_buf + body + note.n_descsz - 112,
               sizeof core->pid);
  }
}

/* Where the core holds the memory of a mapping; 0 where it was left out. */
static uint64_t find_contents(const struct core *core, const struct mapping *mapping) {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(core->elf, i, &segment); i++)
    if (segment.p_type == PT_LOAD && segment.p_vaddr <= mapping->start &&
        mapping->end - segment.p_vaddr <= segment.p_filesz)
      return segment.p_offset + (mapping->start - segment.p_vaddr);
  return 0;
}

/* A drain in the process maps other buffers too. The name is SERIAL-PID; in version 1,
 * ctftrace-DIRECTORY-PID-RANDOM. A System V segment has none. */
static bool is_own_buffer(const struct core *core, const struct mapping *mapping) {
  const char *name = strrchr(mapping->name, '/');
  char mark[16];
  size_t length = snprintf(mark, sizeof mark, "-%u", core->pid);
  const char *found = name ? strstr(name, mark) : NULL;
  return !strstr(mapping->name, SHARED_FILE_PREFIX) || (found && !isxdigit(found[length]));
}

static const struct mapping *find_head(const struct core *core) {
  for (const struct mapping *m = core->mappings; m < core->mappings + core->count; m++) {
    uint64_t magic = 0, at = m->offset ? 0 : find_contents(core, m);
    if (at && pread(core->fd, &magic, sizeof magic, (off_t)at) > 0 && magic == BUFFER_MAGIC &&
        is_own_buffer(core, m))
      return m;
  }
  return NULL;
}

/* The kernel leaves shared files out of a core unless they are deleted, as they are still there. */
static int image_of_named_file(const struct core *core) {
  for (const struct mapping *m = core->mappings; m < core->mappings + core->count; m++) {
    if (strstr(m->name, SHARED_MEMORY_DIR "/" SHARED_FILE_PREFIX) != m->name ||
        !is_own_buffer(core, m))
      continue;
    if (access(m->name, R_OK) == 0)
      return image_of_file(m->name);
    die(EXIT_FAILED,
        "%s does not hold the buffer, and %s is gone. A core holds it after a crash in flight "
        "mode, or where the process ran with `echo 0x3b > /proc/self/coredump_filter`",
        core->path, m->name);
  }
  die(EXIT_FAILED, "%s: the process was not recording", core->path);
}

static int image_of_mappings(const struct core *core, const struct mapping *head) {
  int image = new_image();
  bool whole = true;
  for (const struct mapping *m = core->mappings; m < core->mappings + core->count; m++) {
    uint64_t at = strcmp(m->name, head->name) ? 0 : find_contents(core, m);
    if (at && m->offset < INT64_MAX / 2)
      whole &= copy_sparse(core->fd, at, image, m->offset, m->end - m->start);
  }
  if (!whole)
    warning("%s is cut off, so events may be missing; `ulimit -c unlimited` gives whole cores",
            core->path);
  return complete(image);
}

int image_of_core(const char *path) {
  struct core core = {.path = path, .fd = open_or_die(path)};
  GElf_Ehdr header;
  elf_version(EV_CURRENT);
  core.elf = elf_begin(core.fd, ELF_C_READ, NULL);
  if (!core.elf || !gelf_getehdr(core.elf, &header) || header.e_type != ET_CORE)
    die(EXIT_FAILED, "%s is no core dump; a compressed one has to be unpacked first", path);
  read_notes(&core);
  const struct mapping *head = find_head(&core);
  int image = head ? image_of_mappings(&core, head) : image_of_named_file(&core);
  free(core.mappings);
  elf_end(core.elf);
  close(core.fd);
  return image;
}
