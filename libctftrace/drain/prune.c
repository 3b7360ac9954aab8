/* Counts the blocks of our traces in the directory, and deletes the oldest; see prune.h. */
#include "libctftrace/drain/prune.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/heap.h"
#include "common/base/sys.h"
#include "libctftrace/drain/folder.h"

/* A stream file, or a whole folder where `file` is empty. */
struct candidate {
  uint64_t time, size;
  uint32_t order; /* Among files of one age: the number at the end of the name. */
  bool is_snapshot;
  char folder[FOLDER_SIZE], file[48];
};

struct census {
  struct text list;
  uint64_t total;
  const char *own;         /* The trace that is being written. */
  struct candidate folder; /* The one at hand. */
  bool unfinished;
  char start[METADATA_START_SIZE];
};

static uint32_t last_number(const char *name) {
  const char *at = name + strlen(name);
  uint32_t number = 0;
  for (uint32_t place = 1; at > name && at[-1] >= '0' && at[-1] <= '9'; place *= 10)
    number += (*--at - '0') * place;
  return number;
}

static bool count_file(int dir, const char *name, void *context) {
  struct census *census = context;
  struct statx status = {0};
  if (sys_call(SYS_statx, dir, name, AT_SYMLINK_NOFOLLOW, STATX_BLOCKS | STATX_NLINK | STATX_MTIME,
               &status))
    return true;
  uint64_t size = 512 * status.stx_blocks / larger(status.stx_nlink, 1);
  uint64_t time = status.stx_mtime.tv_sec * SECOND + status.stx_mtime.tv_nsec;
  census->total += size;
  census->unfinished |= !strcmp(name, UNFINISHED_FILE);
  census->folder.time = larger(census->folder.time, time);
  if (census->folder.is_snapshot ||
      strncmp(name, STREAM_FILE_PREFIX, strlen(STREAM_FILE_PREFIX)) != 0) {
    census->folder.size += size;
    return true;
  }
  struct candidate file = census->folder;
  file.time = time;
  file.size = size;
  /* A retired state file outlasts the events of its time. */
  file.order = strstr(name, STATE_FILE) ? UINT32_MAX - 1
               : strchr(name, '.')      ? last_number(name)
                                        : 0;
  if (format_into(file.file, sizeof file.file, "%s", name))
    text_add_bytes(&census->list, &file, sizeof file);
  return true;
}

static bool count_folder(int dir, const char *name, void *context) {
  struct census *census = context;
  char path[FOLDER_SIZE + 16];
  struct statx status = {0};
  if (*name == '.' || strlen(name) >= FOLDER_SIZE)
    return true;
  format_into(path, sizeof path, "%s/" METADATA_FILE, name);
  long size = sys_read_file(dir, path, census->start, sizeof census->start);
  enum metadata_kind kind = metadata_kind(census->start, size < 0 ? 0 : size);
  /* Other things may live in the directory, and they are neither counted nor touched. */
  if (kind == METADATA_FOREIGN)
    return true;
  sys_call(SYS_statx, dir, name, AT_SYMLINK_NOFOLLOW, STATX_BLOCKS, &status);
  census->folder =
      (struct candidate){.size = 512 * status.stx_blocks, .is_snapshot = kind == METADATA_SNAPSHOT};
  census->total += census->folder.size;
  census->unfinished = !census->folder.is_snapshot && !strcmp(name, census->own);
  format_into(census->folder.folder, sizeof census->folder.folder, "%s", name);
  sys_list(dir, name, count_file, census);
  /* It sorts after all of its stream files. */
  census->folder.order = census->folder.is_snapshot ? last_number(name) : UINT32_MAX;
  if (!census->unfinished)
    text_add_bytes(&census->list, &census->folder, sizeof census->folder);
  return true;
}

static bool is_older(const void *left, const void *right) {
  const struct candidate *a = left, *b = right;
  return a->time < b->time || (a->time == b->time && a->order < b->order);
}

/* Returns whether it has deleted anything. The newest always stays. */
static bool delete_oldest(struct drain *drain, struct census *census) {
  size_t count = census->list.length / sizeof(struct candidate);
  /* The slack is for what gets written before the next look. */
  uint64_t target = drain->settings.max_size - 2 * rotation_size(drain);
  struct heap heap = {census->total > target ? pages_alloc(count * sizeof(void *)) : NULL, count,
                      is_older};
  if (!heap.items)
    return false;
  for (size_t i = 0; i < count; i++)
    heap.items[i] = (struct candidate *)census->list.bytes + i;
  for (heap_build(&heap); census->total > target && heap.count > 1; heap_pop(&heap)) {
    struct candidate *victim = heap.items[0];
    char path[sizeof victim->folder + sizeof victim->file];
    format_into(path, sizeof path, "%s/%s", victim->folder, victim->file);
    if (victim->file[0])
      sys_call(SYS_unlinkat, drain->output_fd, path, 0);
    else
      folder_remove(drain->output_fd, victim->folder);
    census->total -= victim->size;
  }
  pages_free(heap.items, count * sizeof(void *));
  return heap.count < count;
}

void prune_if_due(struct drain *drain) {
  if (!prune_is_due(drain))
    return;
  STORE(drain->journal->unpruned, 0);
  struct census *census = output_open(drain) ? NULL : pages_alloc(sizeof *census);
  /* A file that snapshots share is freed only with the last of them, so a second look counts anew.
   */
  for (bool again = census; again;) {
    census->total = 0;
    census->own = drain->journal->trace.name;
    again = !sys_list(drain->output_fd, ".", count_folder, census) &&
            delete_oldest(drain, census) && drain->settings.flight;
    text_free(&census->list);
  }
  pages_free(census, sizeof *census);
}
