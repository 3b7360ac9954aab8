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

static uint64_t env_number(const struct ctfread_trace *trace, const char *name,
                           uint64_t otherwise) {
  const struct ctfread_value *value = ctfread_trace_env(trace, name);
  return value && value->kind != CTFREAD_STRING ? value->u : otherwise;
}

static void find_process(struct ctfread *reader, struct ctfread_trace *trace) {
  trace->pid = (int64_t)env_number(trace, ENV_PID, env_number(trace, "pid", UINT64_MAX));
  const struct ctfread_value *id = ctfread_trace_env(trace, ENV_PROCESS_ID);
  if (!trace->model->ours || !id || id->kind != CTFREAD_STRING)
    return;
  trace->snapshot = env_number(trace, ENV_SNAPSHOT, 0);
  const struct ctfread_trace *first = names_find(&reader->names, &reader->models, id->text);
  if (first)
    trace->process = first->process;
  else
    reader_name(reader, &reader->models, id->text, trace);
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

static bool add_parts(struct ctfread *reader, struct ctfread_trace *trace, size_t count) {
  while (trace->parts.count < count) {
    struct ctfread_trace *part = reader_take(reader, sizeof *part);
    if (!part)
      return false;
    *part = (struct ctfread_trace){.path = trace->path, .model = trace->model, .settled = true};
    part->index = part->process = reader->traces.count;
    if (!list_add(reader, &trace->parts, part) || !list_add(reader, &reader->traces, part))
      return false;
  }
  return true;
}

/* `convert --merge` keeps each process's environment under keys like process_3_hostname. */
static void split_merged(struct ctfread *reader, struct ctfread_trace *trace) {
  uint64_t count = env_number(trace, ENV_MERGED, 0), entries = 0;
  for (const struct env_entry *entry = trace->env; count && entry; entry = entry->next)
    entries++;
  if (!count || count > entries + UINT16_MAX || trace->parts.count ||
      !add_parts(reader, trace, count))
    return;
  for (const struct env_entry *entry = trace->env; entry; entry = entry->next) {
    char *key;
    if (strncmp(entry->name, ENV_MERGED_PREFIX, strlen(ENV_MERGED_PREFIX)) != 0)
      continue;
    uint64_t index = strtoull(entry->name + strlen(ENV_MERGED_PREFIX), &key, 10);
    struct env_entry *copy =
        index < count && *key == '_' ? reader_take(reader, sizeof *copy) : NULL;
    if (!copy)
      continue;
    struct ctfread_trace *part = trace->parts.items[index];
    *copy = (struct env_entry){key + 1, entry->value, (struct env_entry *)part->env};
    part->env = copy;
  }
  for (size_t i = 0; i < count; i++) {
    struct ctfread_trace *part = trace->parts.items[i];
    part->pid = (int64_t)env_number(part, ENV_PID, UINT64_MAX);
  }
}

static void adopt(struct ctfread *reader, struct ctfread_trace *trace, struct model *model) {
  if (!list_add(reader, &reader->models, model)) {
    model_free(model);
    return;
  }
  trace->model = model;
  trace->env = model->env;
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
