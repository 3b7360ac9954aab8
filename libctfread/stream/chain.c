/* Joins the files that are pieces of one stream, and leaves out those that are no streams. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "libctfread/stream/discover.h"
#include "libctfread/stream/head.h"

static bool matches_any(const char *name, const char *const *patterns) {
  while (*patterns && fnmatch(*patterns, name, FNM_CASEFOLD) != 0)
    patterns++;
  return *patterns;
}

static bool is_text(struct window *window) {
  size_t size = window->file->size < 1024 ? window->file->size : 1024;
  const uint8_t *bytes = window_load(window, 0, size, size);
  for (size_t i = 0; bytes && i < size; i++)
    if ((bytes[i] < ' ' && (bytes[i] < '\t' || bytes[i] > '\r')) || bytes[i] == 0xc1)
      return false;
  return bytes;
}

/* A damaged stream must never pass for a stray file, so that takes some proof. */
static bool is_stray(struct window *window, enum head_status status) {
  static const char *const documents[] = {"readme*", "license*", "notes",      "*.txt", "*.md",
                                          "*.json",  "*.html",   "*.csv",      "*.sh",  "*.py",
                                          "*.yaml",  "*.expect", "metadata?*", NULL};
  static const char *const binaries[] = {"metadata?*", "thumbs.db", "desktop.ini", "*.png", "*.pdf",
                                         "*.zip",      "*.tar*",    "*.tgz",       NULL};
  const char *name = strrchr(window->file->path, '/') + 1;
  if (!has_magic(window->file->trace->model))
    return matches_any(name, documents) && is_text(window);
  if (status != HEAD_FOREIGN && status != HEAD_CUT_OFF)
    return false;
  return (status == HEAD_FOREIGN && matches_any(name, binaries)) ||
         (!strcasestr(name, "stream") && !strcasestr(name, "chan") && is_text(window));
}

/* Traces that were put together by hand may have metadata from another run of the same program.
 * Where no packet at all has its UUID, they are read as babeltrace2 reads them. */
static void allow_other_uuid(struct window *window, struct head *head,
                             struct ctfread_trace *trace) {
  if (trace->model->ours || trace->model->version != CTF_1_8)
    return;
  memcpy(trace->other_uuid, head->seen.uuid, sizeof trace->other_uuid);
  for (size_t i = 0; i < trace->files.count; i++) {
    window_switch(window, trace->files.items[i]);
    if (head_find(head, window, 0, window->file->size))
      return;
  }
  trace->has_other_uuid = true;
  reader_notice(window->reader, CTFREAD_WARNING, trace,
                "%s: no packet has the UUID that the metadata gives", trace->path);
}

static enum head_status read_first(struct window *window, struct head *head,
                                   const struct stream_file *file) {
  window_switch(window, file);
  return head_read(head, window, 0, 0, 0);
}

/* A snapshot may share files with the one before it. A deleted file's inode is given out again, so
 * the size and the time count too. */
static bool is_known_link(struct ctfread *reader, const struct stream_file *file) {
  struct stat status;
  const void *recording = file->trace->recording;
  if (!recording || !file->trace->is_snapshot || (reader->flags & CTFREAD_SEPARATE) ||
      stat(file->path, &status) != 0)
    return false;
  char name[112];
  sprintf(name, "file %jx %jx %jx %jx %lx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
          (uintmax_t)status.st_size, (uintmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  const struct stream_file *first = names_find(&reader->names, recording, name);
  if (!first)
    reader_name(reader, recording, reader_text(reader, "%s", name), file);
  return first && first->trace != file->trace;
}

/* Whether the file can join a stream now. */
static bool examine(struct window *window, struct head *head, struct stream_file *file) {
  if (is_known_link(window->reader, file)) {
    window->reader->total_bytes -= file->size;
    file->placed = file->is_link = true;
    return false;
  }
  enum head_status status = read_first(window, head, file);
  if (status == HEAD_OTHER_UUID && !file->trace->has_other_uuid) {
    allow_other_uuid(window, head, file->trace);
    status = read_first(window, head, file);
  }
  if (is_stray(window, status)) {
    reader_notice(window->reader, CTFREAD_WARNING, file->trace, "%s: not a stream; skipped",
                  file->path);
    file->placed = file->is_stray = true;
    return false;
  }
  if (status == HEAD_CUT_OFF && may_grow(window->reader, file->trace))
    return false;
  file->placed = true;
  file->has_first = status == HEAD_GOOD || head_find(head, window, 1, file->size);
  file->first = head->packet;
  file->first.header = file->first.context = NULL;
  file->is_private = file->has_first && is_private_stream(file->first.stream);
  return !file->is_private;
}

static int order(uint64_t a, uint64_t b) {
  return (a > b) - (a < b);
}

/* Pieces of one stream get the same name. It stays empty where the packets do not tell. */
static void name_stream(const struct ctfread *reader, const struct stream_file *file, char *name) {
  const struct packet *first = &file->first;
  const struct ctfread_trace *trace = file->trace;
  if (!file->has_first || !packet_has(first, ROLE_STREAM_INSTANCE))
    return;
  name += sprintf(name, "%" PRIu64 " %" PRIu64 " ", first->stream->id,
                  first->value[ROLE_STREAM_INSTANCE]);
  bool joins = !(reader->flags & CTFREAD_SEPARATE);
  if (joins && trace->snapshot)
    sprintf(name, "process %zu", trace->process);
  else if (joins && trace->model->has_uuid)
    for (int i = 0; i < 16; i++)
      name += sprintf(name, "%02x", trace->model->uuid[i]);
  else
    sprintf(name, "trace %zu", trace->index);
}

struct candidate {
  struct stream_file *file;
  size_t found; /* Its place in the walk, which sorts by name. */
  char name[96];
};

static int compare_candidates(const void *left, const void *right) {
  const struct candidate *a = left, *b = right;
  const struct packet *first = &a->file->first, *second = &b->file->first;
  int result = strcmp(a->name, b->name);
  if (!result && *a->name) {
    result = order(a->file->trace->snapshot, b->file->trace->snapshot);
    if (!result)
      result = order(first->begin_cycles, second->begin_cycles);
    if (!result)
      result = order(first->value[ROLE_SEQUENCE], second->value[ROLE_SEQUENCE]);
  }
  return result ? result : order(a->found, b->found);
}

/* Some producers give every stream the same instance id; those must stay apart. */
static bool continues(const struct stream_file *last, const struct stream_file *file) {
  const struct packet *before = &last->first, *first = &file->first;
  if (file->trace->snapshot)
    return true;
  if (!packet_has(first, ROLE_SEQUENCE))
    return false;
  if (first->value[ROLE_SEQUENCE] != before->value[ROLE_SEQUENCE])
    return first->begin_cycles >= before->begin_cycles;
  return file->trace != last->trace && first->begin_cycles == before->begin_cycles;
}

static void join_stream(struct ctfread *reader, struct candidate *candidate,
                        struct stream **by_place) {
  const char *name = candidate->name;
  struct stream *stream = *name ? names_find(&reader->names, &reader->streams, name) : NULL;
  if (!stream || !continues(stream->files.items[stream->files.count - 1], candidate->file)) {
    stream = by_place[candidate->found] = reader_take(reader, sizeof *stream);
    if (!stream ||
        (*name && !reader_name(reader, &reader->streams, reader_text(reader, "%s", name), stream)))
      return;
  }
  list_add(reader, &stream->files, candidate->file);
}

/* Streams are numbered in the order of their files' names, whatever the sorting did. */
static void join_streams(struct ctfread *reader, struct candidate *candidates, size_t count) {
  struct stream **by_place = calloc(count, sizeof(void *));
  reader->out_of_memory |= !by_place;
  qsort(candidates, count, sizeof *candidates, compare_candidates);
  for (size_t i = 0; i < count && by_place && !reader->out_of_memory; i++)
    join_stream(reader, &candidates[i], by_place);
  for (size_t i = 0; i < count && by_place && !reader->out_of_memory; i++)
    if (by_place[i]) {
      by_place[i]->index = reader->streams.count;
      list_add(reader, &reader->streams, by_place[i]);
    }
  free(by_place);
}

/* Without `candidates`, it only counts the files that there may be. */
static size_t examine_files(struct ctfread *reader, struct candidate *candidates) {
  struct window window = {.reader = reader};
  struct head head = {0};
  size_t count = 0;
  for (size_t i = 0; i < reader->traces.count; i++) {
    const struct ctfread_trace *trace = reader->traces.items[i];
    for (size_t j = 0; trace->model && j < trace->files.count; j++) {
      struct stream_file *file = trace->files.items[j];
      if (file->placed || !file->size || (candidates && !examine(&window, &head, file)))
        continue;
      if (candidates) {
        candidates[count] = (struct candidate){.file = file, .found = count};
        name_stream(reader, file, candidates[count].name);
      }
      count++;
    }
  }
  head_free(&head);
  window_free(&window);
  return count;
}

/* Returns how many are left. Files that grow may yet come to differ, and are looked at again. */
static size_t drop_copies(struct ctfread *reader, struct candidate *candidates, size_t count) {
  struct stream_file **files = calloc(count + 1, sizeof(void *));
  size_t readable = 0, left = 0;
  reader->out_of_memory |= !files;
  for (size_t i = 0; files && i < count; i++)
    if (candidates[i].file->has_first)
      files[readable++] = candidates[i].file;
  if (readable)
    mark_copies(reader, files, readable);
  free(files);
  for (size_t i = 0; i < count; i++) {
    struct stream_file *file = candidates[i].file;
    if (!file->is_copy) {
      candidates[left] = candidates[i];
      candidates[left].found = left;
      left++;
    } else if (may_grow(reader, file->trace)) {
      file->placed = file->is_copy = false;
    } else {
      reader->total_bytes -= file->size;
    }
  }
  return left;
}

void place_files(struct ctfread *reader) {
  size_t count = examine_files(reader, NULL);
  if (!count)
    return;
  struct candidate *candidates = calloc(count, sizeof *candidates);
  reader->out_of_memory |= !candidates;
  count = candidates ? drop_copies(reader, candidates, examine_files(reader, candidates)) : 0;
  if (count)
    join_streams(reader, candidates, count);
  free(candidates);
}
