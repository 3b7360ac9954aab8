/* Loads a trace's metadata, and works out which process it is from. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/format/environment.h"
#include "common/format/files.h"
#include "libctfread/metadata/load.h"
#include "libctfread/stream/discover.h"
#include "libctfread/stream/processes.h"

/* A token under which the reader keeps what it knows of the trace's recording. */
static const void *find_recording(struct ctfread *reader, const struct ctfread_trace *trace) {
  const struct ctfread_value *id = ctfread_trace_env(trace, ENV_RECORDING_ID);
  if (!id || id->kind != CTFREAD_STRING || (reader->flags & CTFREAD_SEPARATE))
    return &trace->recording;
  const void *known = names_find(&reader->names, &reader->ledgers, id->text);
  if (!known)
    reader_name(reader, &reader->ledgers, id->text, &trace->recording);
  return known ?: &trace->recording;
}

static void find_process(struct ctfread *reader, struct ctfread_trace *trace) {
  trace->pid = (int64_t)env_number(trace, ENV_PID, env_number(trace, "pid", UINT64_MAX));
  if (!trace->model->ours)
    return;
  uint64_t snapshot = env_number(trace, ENV_SNAPSHOT, 0);
  trace->is_snapshot = snapshot;
  if (trace->model->has_origin)
    trace->recording = find_recording(reader, trace);
  else if (ctfread_trace_env(trace, ENV_PROCESS_ID))
    trace->snapshot = snapshot;
  join_by_process_id(reader, trace);
}

/* The file lies beside the trace's folder, or within it. */
static void find_correction(struct ctfread *reader, struct ctfread_trace *trace) {
  const struct clock_class *clock = trace->model->clocks;
  if (!trace->model->ours || !clock || !clock->has_uuid || trace->correction)
    return;
  char uuid[40], *end = uuid;
  for (int i = 0; i < 16; i++)
    end += sprintf(end, i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x", clock->uuid[i]);
  for (int beside = 0; beside < 2; beside++) {
    char path[PATH_MAX], real[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s" CLOCK_FILE_PREFIX "%s", trace->path, beside ? "../" : "",
             uuid);
    if (access(path, F_OK) != 0 || !realpath(path, real))
      continue;
    trace->correction = names_find(&reader->names, &reader->corrections, real);
    if (trace->correction || !(trace->correction = reader_take(reader, sizeof *trace->correction)))
      return;
    trace->correction->path = reader_text(reader, "%s", real);
    if (list_add(reader, &reader->corrections, trace->correction) &&
        reader_name(reader, &reader->corrections, trace->correction->path, trace->correction))
      correction_load(trace->correction);
    return;
  }
}

static void adopt(struct ctfread *reader, struct ctfread_trace *trace, struct model *model) {
  if (!list_add(reader, &reader->models, model)) {
    model_free(model);
    return;
  }
  trace->model = model;
  trace->env = model->env;
  for (size_t i = 0; i < trace->parts.count; i++)
    ((struct ctfread_trace *)trace->parts.items[i])->model = model;
  for (const struct stream_class *stream = model->streams; stream; stream = stream->next)
    for (size_t i = 0; i < stream->class_count; i++) {
      stream->classes[i]->index = reader->classes.count;
      stream->classes[i]->trace = trace;
      list_add(reader, &reader->classes, stream->classes[i]);
    }
  store_reserve(reader, &reader->event, model->event_slots);
  find_process(reader, trace);
  split_merged(reader, trace);
  if (model->flaw)
    reader_notice(reader, reader->flags & CTFREAD_STRICT ? CTFREAD_DAMAGE : CTFREAD_WARNING, trace,
                  "%s/" METADATA_FILE ": %s", trace->path, model->flaw);
}

/* It may give both a model and a fault, and then `*whole` says how much of the file was used. */
static struct model *read_model(int fd, size_t size, char fault[FAULT_SIZE], size_t *whole) {
  if (size > MODEL_MAX_TEXT) {
    snprintf(fault, FAULT_SIZE, "the file is over the limit of %d MiB", MODEL_MAX_TEXT >> 20);
    return NULL;
  }
  uint8_t *bytes = malloc(size + 1);
  size_t done = 0;
  ssize_t got = bytes ? 1 : -1;
  while (got > 0 && done < size && (got = read(fd, bytes + done, size - done)) > 0)
    done += got;
  struct model *model = got < 0 ? NULL : model_load(bytes, done, fault);
  if (got < 0)
    snprintf(fault, FAULT_SIZE, "%m");
  else if (!model && (model = model_load_whole_part(bytes, &done)))
    *whole = done;
  free(bytes);
  for (const struct stream_class *stream = model ? model->streams : NULL; stream;
       stream = stream->next)
    if (stream->clock && !has_usable_offset(stream->clock)) {
      snprintf(fault, FAULT_SIZE,
               "the offset of clock `%.60s` is outside the years 1678 to 2262; "
               "see that it is in the right unit",
               stream->clock->name);
      model_free(model);
      return NULL;
    }
  return model;
}

static bool is_same(const struct stat *a, const struct stat *b) {
  return a->st_ino == b->st_ino && a->st_size == b->st_size &&
         a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static void load_metadata(struct ctfread *reader, struct ctfread_trace *trace) {
  char path[PATH_MAX], fault[FAULT_SIZE];
  snprintf(path, sizeof path, "%s/" METADATA_FILE, trace->path);
  struct stat status;
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0 || fstat(fd, &status) != 0) {
    reader_notice(reader, CTFREAD_DAMAGE, trace, "%s: %m", path);
  } else if (!trace->model || !is_same(&status, &trace->metadata)) {
    trace->whole_metadata = 0;
    struct model *model = read_model(fd, status.st_size, fault, &trace->whole_metadata);
    /* Other tracers append to it, so a follower gives it until the next look to become whole. */
    bool may_mend = (reader->flags & CTFREAD_FOLLOW) && !is_same(&status, &trace->metadata);
    if (model)
      adopt(reader, trace, model);
    if ((!model || trace->whole_metadata) && !may_mend)
      reader_notice(reader, CTFREAD_DAMAGE, trace, "%s: %s", path, fault);
    trace->metadata = status;
  }
  if (fd >= 0)
    close(fd);
}

void trace_load(struct ctfread *reader, struct ctfread_trace *trace) {
  load_metadata(reader, trace);
  if (!trace->model)
    return;
  find_correction(reader, trace);
  trace->settled = trace->model->ours && !trace->unfinished;
}
