/* Walks the folders under a path, and lists the traces and their files. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "libctfread/stream/discover.h"

#include "common/format/files.h"
#include "common/format/rewritten.h"

/* The folders that a walk is in, so that a link back to one of them is not followed. */
struct ancestor {
  dev_t device;
  ino_t inode;
  const struct ancestor *outer;
};

static int is_visible(const struct dirent *entry) {
  return entry->d_name[0] != '.';
}

static void read_marker(struct ctfread_trace *trace, int folder) {
  int marker = openat(folder, UNFINISHED_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  trace->live = marker >= 0 && flock(marker, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  /* A drain that has just finished took the marker away before it let go. */
  trace->unfinished = marker >= 0 && faccessat(folder, UNFINISHED_FILE, F_OK, 0) == 0;
  trace->cut_off = faccessat(folder, CUT_OFF_FILE, F_OK, 0) == 0;
  if (marker >= 0)
    close(marker);
}

static struct ctfread_trace *add_trace(struct ctfread *reader, const char *path) {
  struct ctfread_trace *trace = reader_take(reader, sizeof *trace);
  if (!trace)
    return NULL;
  trace->path = reader_text(reader, "%s", path);
  trace->index = trace->process = reader->traces.count;
  bool added = list_add(reader, &reader->traces, trace) &&
               reader_name(reader, &reader->traces, trace->path, trace);
  return added ? trace : NULL;
}

static void note_file(struct ctfread *reader, struct ctfread_trace *trace, const char *name,
                      uint64_t size) {
  struct stream_file *file = names_find(&reader->names, trace, name);
  if (!file) {
    file = reader_take(reader, sizeof *file);
    if (!file)
      return;
    file->path = reader_text(reader, "%s/%s", trace->path, name);
    file->trace = trace;
    if (reader->out_of_memory || !list_add(reader, &trace->files, file) ||
        !reader_name(reader, trace, file->path + strlen(trace->path) + 1, file))
      return;
  }
  if (size > file->size) {
    reader->total_bytes += size - file->size;
    file->size = size;
  }
}

static void walk(struct ctfread *reader, const char *path, const struct ancestor *outer);

static void visit_entry(struct ctfread *reader, struct ctfread_trace *trace, const char *path,
                        int folder, const char *name, const struct ancestor *here) {
  struct stat status;
  if (fstatat(folder, name, &status, 0) != 0) {
    if (trace && errno != ENOENT)
      reader_notice(reader, CTFREAD_DAMAGE, trace, "%s/%s: %m", path, name);
    return;
  }
  char *inner;
  if (trace && S_ISREG(status.st_mode) && strcmp(name, METADATA_FILE) != 0) {
    note_file(reader, trace, name, status.st_size);
  } else if (S_ISDIR(status.st_mode) && asprintf(&inner, "%s/%s", path, name) >= 0) {
    walk(reader, inner, here);
    free(inner);
  }
}

/* The order matters while a drain writes: the marker, then the names, then the sizes, then the
 * metadata. Each is at least as new as what came before it needs. */
static void visit_folder(struct ctfread *reader, const char *path, int folder,
                         const struct ancestor *here) {
  struct stat status;
  struct ctfread_trace *trace = names_find(&reader->names, &reader->traces, path);
  if (!trace && fstatat(folder, METADATA_FILE, &status, 0) == 0 && S_ISREG(status.st_mode))
    trace = add_trace(reader, path);
  if (trace)
    read_marker(trace, folder);
  struct dirent **entries;
  int count = scandirat(folder, ".", &entries, is_visible, versionsort);
  if (count < 0) {
    reader_notice(reader, CTFREAD_DAMAGE, trace, "%s: %m", path);
    return;
  }
  for (int i = 0; i < count; i++) {
    visit_entry(reader, trace, path, folder, entries[i]->d_name, here);
    free(entries[i]);
  }
  free(entries);
  if (trace)
    trace_load(reader, trace);
}

static void walk(struct ctfread *reader, const char *path, const struct ancestor *outer) {
  const struct ctfread_trace *known = names_find(&reader->names, &reader->traces, path);
  if ((known && known->settled) || names_find(&reader->names, &reader->path, path))
    return;
  int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  struct stat status;
  if (folder < 0 || fstat(folder, &status) != 0) {
    /* Old snapshots are deleted at any time, and a followed recording may not have begun. */
    if (errno != ENOENT || (!outer && !(reader->flags & CTFREAD_FOLLOW)))
      reader_notice(reader, CTFREAD_DAMAGE, NULL, "%s: %m", path);
  } else {
    const struct ancestor here = {status.st_dev, status.st_ino, outer}, *same = outer;
    while (same && (same->device != here.device || same->inode != here.inode))
      same = same->outer;
    if (!same)
      visit_folder(reader, path, folder, &here);
  }
  if (folder >= 0)
    close(folder);
}

void leave_out(struct ctfread *reader, const char *path) {
  reader_name(reader, &reader->path, reader_text(reader, "%s", path), reader);
}

const char *folder_meant(struct ctfread *reader, const char *path) {
  char *copy = (char *)reader_text(reader, "%s", path);
  struct stat status;
  if (*copy && stat(copy, &status) == 0 && !S_ISDIR(status.st_mode)) {
    const char *folder = dirname(copy);
    return access(reader_text(reader, "%s/" METADATA_FILE, folder), F_OK) == 0 ? folder : path;
  }
  for (size_t length = strlen(copy); length > 1 && copy[length - 1] == '/';)
    copy[--length] = 0;
  return copy;
}

void discover(struct ctfread *reader) {
  walk(reader, reader->path, NULL);
  if (!reader->traces.count && !reader->notices && !(reader->flags & CTFREAD_FOLLOW))
    reader_notice(reader, CTFREAD_DAMAGE, NULL,
                  "%s: no trace here: no folder under it has a file named `metadata`",
                  reader->path);
  place_files(reader);
}
