/* Finds the stream files that are copies of others in their trace, as backups and editors leave. */
#include <stdlib.h>

#include "libctfread/stream/discover.h"
#include "libctfread/stream/window.h"

enum { CHUNK = 16 << 10, MOST_ORIGINALS = 16 };

static int compare_starts(const struct stream_file *a, const struct stream_file *b) {
  const struct stream_file *files[] = {a, b};
  uint64_t keys[2][5];
  for (int i = 0; i < 2; i++) {
    const struct packet *first = &files[i]->first;
    keys[i][0] = files[i]->trace->index;
    keys[i][1] = first->stream->id;
    keys[i][2] = first->value[ROLE_STREAM_INSTANCE];
    keys[i][3] = first->value[ROLE_SEQUENCE];
    keys[i][4] = first->begin_cycles;
  }
  return memcmp(keys[0], keys[1], sizeof keys[0]);
}

/* Of files that start alike, the original comes first: the longest, and then the plainest name. */
static int compare_files(const void *left, const void *right) {
  const struct stream_file *a = *(void *const *)left, *b = *(void *const *)right;
  int order = compare_starts(a, b) ?: (a->size < b->size) - (a->size > b->size);
  return order ?: (int)strlen(a->path) - (int)strlen(b->path) ?: strcmp(a->path, b->path);
}

/* As stream_1.bak is after stream_1, and stream_10 is not. */
static bool is_named_after(const struct stream_file *copy, const struct stream_file *original) {
  const char *name = basename(original->path), *found = strstr(basename(copy->path), name);
  return found && strchr(".~ ", found[strlen(name)]);
}

/* A copy that was made while the file grew is the start of it. Streams with no clock may well be
 * equal, so there the name has to tell too. */
static bool is_copy(struct window windows[2], const struct stream_file *copy,
                    const struct stream_file *original) {
  if (!copy->first.stream->clock && !is_named_after(copy, original))
    return false;
  window_switch(&windows[0], copy);
  window_switch(&windows[1], original);
  for (uint64_t at = 0; at < copy->size; at += CHUNK) {
    size_t size = copy->size - at < CHUNK ? copy->size - at : CHUNK;
    const uint8_t *ours = window_load(&windows[0], at, size, size);
    const uint8_t *theirs = window_load(&windows[1], at, size, size);
    if (!ours || !theirs || memcmp(ours, theirs, size) != 0)
      return false;
  }
  return true;
}

void mark_copies(struct ctfread *reader, struct stream_file **files, size_t count) {
  struct window windows[2] = {{.reader = reader}, {.reader = reader}};
  qsort(files, count, sizeof(void *), compare_files);
  for (size_t i = 1, first = 0; i < count; i++) {
    struct stream_file *file = files[i];
    if (compare_starts(files[first], file))
      first = i;
    for (size_t j = first; j < i && j < first + MOST_ORIGINALS && !file->is_copy; j++)
      file->is_copy = is_copy(windows, file, files[j]);
  }
  window_free(&windows[0]);
  window_free(&windows[1]);
}
