/* Tells apart the runs that were recorded into one folder. Recordings that overlap are one run. */
#include <stdlib.h>

#include "common/format/environment.h"
#include "libctfread/stream/cursor.h"
#include "libctfread/stream/discover.h"

/* The traces of one recording that lie in one folder. */
struct recording {
  const char *folder;
  int64_t first_ns, last_ns;
  int64_t written_ns; /* Stands in for those where there is no event. */
  bool is_earlier;
};

/* In version 1 the processes of a recording share only their clock. */
static const char *recording_name(struct ctfread *reader, const struct ctfread_trace *trace) {
  const struct ctfread_value *id = ctfread_trace_env(trace, ENV_RECORDING_ID);
  const struct clock_class *clock = trace->model->clocks;
  if (id && id->kind == CTFREAD_STRING)
    return id->text;
  if (!clock || !clock->has_uuid)
    return NULL;
  unsigned long long uuid[2];
  memcpy(uuid, clock->uuid, sizeof uuid);
  return reader_text(reader, "%llx %llx", uuid[0], uuid[1]);
}

static struct recording *find_recording(struct ctfread *reader, struct list *recordings,
                                        const struct ctfread_trace *trace) {
  const char *slash = strrchr(trace->path, '/');
  const char *id = trace->model && trace->model->ours && !trace->whole && slash
                       ? recording_name(reader, trace)
                       : NULL;
  if (!id)
    return NULL;
  const char *folder = reader_text(reader, "%.*s", (int)(slash - trace->path), trace->path);
  const char *name = reader_text(reader, "%s/%s", folder, id);
  struct recording *recording = names_find(&reader->names, &reader->earlier_runs, name);
  if (recording || !(recording = reader_take(reader, sizeof *recording)))
    return recording;
  *recording = (struct recording){folder, INT64_MAX, INT64_MIN,
                                  .written_ns =
                                      (int64_t)((uint64_t)trace->metadata.st_mtime * NS_PER_SECOND +
                                                trace->metadata.st_mtim.tv_nsec)};
  reader_name(reader, &reader->earlier_runs, name, recording);
  return list_add(reader, recordings, recording) ? recording : NULL;
}

static int by_folder_and_end(const void *left, const void *right) {
  const struct recording *a = *(void *const *)left, *b = *(void *const *)right;
  return strcmp(a->folder, b->folder) ?: (a->last_ns < b->last_ns) - (a->last_ns > b->last_ns);
}

/* Goes back in time through each folder. Returns how many runs came before the newest. */
static size_t mark_earlier(struct list *recordings) {
  for (size_t i = 0; i < recordings->count; i++) {
    struct recording *recording = recordings->items[i];
    if (recording->first_ns > recording->last_ns)
      recording->first_ns = recording->last_ns = recording->written_ns;
  }
  qsort(recordings->items, recordings->count, sizeof(void *), by_folder_and_end);
  size_t runs = 0;
  int64_t run_start_ns = 0;
  for (size_t i = 0; i < recordings->count; i++) {
    struct recording *recording = recordings->items[i],
                     *later = i ? recordings->items[i - 1] : NULL;
    bool is_newest = !later || strcmp(later->folder, recording->folder) != 0;
    bool is_apart = !is_newest && recording->last_ns < run_start_ns;
    runs += is_apart;
    recording->is_earlier = is_apart || (!is_newest && later->is_earlier);
    if (is_newest || recording->first_ns < run_start_ns)
      run_start_ns = recording->first_ns;
  }
  return runs;
}

void find_earlier_runs(struct ctfread *reader) {
  struct list recordings = {0};
  size_t count = reader->traces.count;
  struct recording **of_trace = reader_take(reader, (count + 1) * sizeof(void *));
  for (size_t i = 0; of_trace && i < count; i++)
    of_trace[i] = find_recording(reader, &recordings, reader->traces.items[i]);
  if (!of_trace || recordings.count < 2)
    return;
  for (size_t i = 0; i < reader->streams.count; i++) {
    const struct stream *stream = reader->streams.items[i];
    const struct stream_file *file = stream->files.items[0];
    struct recording *recording = of_trace[file->trace->index];
    if (recording)
      widen_to_stream(reader, stream, &recording->first_ns, &recording->last_ns);
  }
  reader->earlier_runs = mark_earlier(&recordings);
  for (size_t i = 0; i < count; i++)
    ((struct ctfread_trace *)reader->traces.items[i])->is_earlier =
        of_trace[i] && of_trace[i]->is_earlier;
}
