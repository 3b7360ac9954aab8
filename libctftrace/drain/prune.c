/* Holds the trace directory under CTFTRACE_MAX_SIZE, by deleting the oldest of our own files. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/sys.h"
#include "libctftrace/drain/inside.h"

/* A stream file, or a whole folder where `file` is empty. */
struct candidate {
  uint64_t time, size;
  uint32_t order; /* Among files of one age: the number at the end of the name. */
  bool is_snapshot;
  char folder[NAME_SIZE + 64], file[48];
};

struct census {
  struct text list;
  uint64_t total;
  struct candidate folder; /* The one at hand. */
  bool unfinished;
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
  if (sys_call(SYS_statx, dir, name, AT_SYMLINK_NOFOLLOW, STATX_SIZE | STATX_MTIME, &status))
    return true;
  uint64_t time = status.stx_mtime.tv_sec * SECOND + status.stx_mtime.tv_nsec;
  census->total += status.stx_size;
  census->unfinished |= !strcmp(name, UNFINISHED_FILE);
  census->folder.time = larger(census->folder.time, time);
  if (census->folder.is_snapshot ||
      strncmp(name, STREAM_FILE_PREFIX, strlen(STREAM_FILE_PREFIX)) != 0) {
    census->folder.size += status.stx_size;
    return true;
  }
  struct candidate file = census->folder;
  file.time = time;
  file.size = status.stx_size;
  file.order = strchr(name, '.') ? last_number(name) : 0;
  if (format_into(file.file, sizeof file.file, "%s", name))
    text_add_bytes(&census->list, &file, sizeof file);
  return true;
}

/* Other things may live in the directory, and they are neither counted nor touched. */
static bool is_our_trace(int dir, const char *name) {
  char path[NAME_SIZE + 80], start[1024];
  if (*name == '.' || !format_into(path, sizeof path, "%s/" METADATA_FILE, name))
    return false;
  static const char mark[] = ENV_TRACER " = \"" TRACER_NAME "\"";
  long size = sys_read_file(dir, path, start, sizeof start);
  return size > 0 && memmem(start, size, mark, sizeof mark - 1);
}

static bool count_folder(int dir, const char *name, void *context) {
  struct census *census = context;
  census->folder = (struct candidate){.is_snapshot = strstr(name, SNAPSHOT_INFIX)};
  census->unfinished = false;
  if (!format_into(census->folder.folder, sizeof census->folder.folder, "%s", name) ||
      !is_our_trace(dir, name))
    return true;
  sys_list(dir, name, count_file, census);
  /* It sorts after all of its stream files. */
  census->folder.order = census->folder.is_snapshot ? last_number(name) : UINT32_MAX;
  if (!census->unfinished)
    text_add_bytes(&census->list, &census->folder, sizeof census->folder);
  return true;
}

static struct candidate *oldest(struct candidate *list, size_t count) {
  struct candidate *best = list;
  for (struct candidate *other = list; other < list + count; other++)
    if (other->time < best->time || (other->time == best->time && other->order < best->order))
      best = other;
  return best;
}

static void prune(struct drain *drain) {
  struct census census = {0};
  if (output_open(drain) || sys_list(drain->output_fd, ".", count_folder, &census))
    return;
  struct candidate *list = (struct candidate *)census.list.bytes;
  /* The slack is for what gets written before the next look. The newest always stays. */
  uint64_t target = drain->max_size - 2 * rotation_size(drain);
  for (size_t count = census.list.length / sizeof *list; census.total > target && count > 1;) {
    struct candidate *victim = oldest(list, count);
    char path[sizeof victim->folder + sizeof victim->file];
    format_into(path, sizeof path, "%s/%s", victim->folder, victim->file);
    if (victim->file[0])
      sys_call(SYS_unlinkat, drain->output_fd, path, 0);
    else
      folder_remove(drain->output_fd, victim->folder);
    census.total -= victim->size;
    *victim = list[--count];
  }
  text_free(&census.list);
}

static uint64_t *unpruned(struct drain *drain) {
  return drain->recording ? &drain->recording->unpruned : &drain->unpruned;
}

void prune_count(struct drain *drain, uint64_t bytes) {
  if (drain->max_size)
    ADD(*unpruned(drain), bytes);
}

void prune_if_due(struct drain *drain) {
  if (drain->max_size && LOAD(*unpruned(drain)) >= rotation_size(drain) &&
      __atomic_exchange_n(unpruned(drain), 0, __ATOMIC_RELAXED) >= rotation_size(drain))
    prune(drain);
}
