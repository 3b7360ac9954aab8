/* Converts packet by packet, so that UUIDs, sequence numbers and the names of files all stay. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <uuid/uuid.h>

#include "common/format/environment.h"
#include "common/format/files.h"
#include "tools/rewrite/environment.h"
#include "tools/rewrite/job.h"
#include "tools/util/files.h"
#include "tools/util/message.h"
#include "tools/util/trace_values.h"

struct copied_trace {
  const struct ctfread_trace *source;
  struct schema *schema; /* The extracts of one trace share it, but for its UUID and environment. */
  uint8_t uuid[16];
  char *folder;
  bool is_extract; /* It is one process of a trace of several. */
  struct out_stream stream;

  /* The input's packet that the open one stands for. */
  size_t stream_index;
  const char *file;
  uint64_t offset, sequence, discarded;
  bool counts_anew; /* It is the first after a cut, so earlier losses are not to be told. */
};

struct copier {
  struct job *job;
  struct copied_trace **traces; /* By ctfread_trace_index(); NULL where one is not written. */
  size_t trace_count;
  struct dict schemas;         /* By model. */
  struct copied_trace *latest; /* It alone has a packet open. */
};

static char *folder_for(const struct job *job, const struct ctfread_trace *trace) {
  char *real = realpath(ctfread_trace_path(trace), NULL);
  size_t length = strlen(job->input);
  bool is_within =
      real && strncmp(real, job->input, length) == 0 && (!real[length] || real[length] == '/');
  char name[NAME_MAX + 1];
  /* A link can lead out of the input, and then only its name is of use. */
  snprintf(name, sizeof name, "%.200s.%zu", basename(ctfread_trace_path(trace)),
           ctfread_trace_index(trace));
  char *folder = path_join(job->output, is_within ? real + length + !!real[length] : name);
  free(real);
  if (!make_folders(folder))
    die(EXIT_FAILED, "%s: cannot make it: %m", folder);
  return folder;
}

/* PROG-PID, as a recording of it alone would be called. The images of one pid get a number. */
static char *folder_for_process(const struct job *job, const struct ctfread_trace *trace) {
  const struct ctfread_value *pid = ctfread_trace_env(trace, ENV_PID),
                             *program = ctfread_trace_env(trace, ENV_PROGRAM),
                             *snapshot = ctfread_trace_env(trace, ENV_SNAPSHOT);
  char stem[96], name[NAME_MAX + 1];
  snprintf(stem, sizeof stem, "%.64s-%" PRIu64, is_string(program) ? program->text : "process",
           pid && pid->kind != CTFREAD_STRING ? pid->u : 0);
  for (char *c = stem; *c; c++)
    if (*c == '/' || (uint8_t)*c < ' ' || (c == stem && *c == '.'))
      *c = '_';
  for (unsigned nth = 1;; nth++) {
    int length = nth > 1 ? sprintf(name, "%s-%u", stem, nth) : sprintf(name, "%s", stem);
    if (snapshot && snapshot->kind != CTFREAD_STRING)
      sprintf(name + length, SNAPSHOT_INFIX "%" PRIu64, snapshot->u);
    char *folder = path_join(job->output, name);
    if (mkdir(folder, 0700) == 0)
      return folder;
    if (errno != EEXIST)
      die(EXIT_FAILED, "%s: cannot make it: %m", folder);
    free(folder);
  }
}

/* The readings that correct a long recording's clock go along, to where readers look for them. */
static void copy_correction(const struct job *job, const struct ctfread_trace *trace,
                            const char *folder) {
  const char *from = trace_correction_path(trace);
  if (!from)
    return;
  bool is_top = !folder[strlen(job->output) + 1];
  char *place = path_join(folder, is_top ? "." : ".."), *to = path_join(place, basename(from));
  if (!copy_file(from, to) && errno != EEXIST)
    die(EXIT_FAILED, "%s: cannot copy it: %m", from);
  free(place);
  free(to);
}

static struct copied_trace *open_trace(struct copier *self, const struct ctfread_trace *trace) {
  const struct job *job = self->job;
  bool is_part = ctfread_trace_flags(trace) & CTFREAD_PART;
  if (job->processes ? !job_wants(job, trace) : is_part || !trace_model(trace))
    return NULL;
  struct copied_trace *copy = must_have(calloc(1, sizeof *copy));
  copy->source = trace;
  copy->is_extract = is_part;
  copy->folder = is_part ? folder_for_process(job, trace) : folder_for(job, trace);
  const struct model *model = trace_model(trace);
  bool fresh;
  copy->schema = dict_get(&self->schemas, &model, sizeof(void *), sizeof *copy->schema, &fresh);
  if (fresh)
    schema_for_trace(copy->schema, &job->target, model);
  if (is_part)
    uuid_generate_random(copy->uuid);
  else
    uuid_copy(copy->uuid, copy->schema->uuid);
  copy_correction(job, trace, copy->folder);
  return copy;
}

/* The reader may come upon more of them as it goes. */
static void open_traces(struct copier *self) {
  size_t count = ctfread_trace_count(self->job->reader);
  self->traces = must_have(reallocarray(self->traces, count + 1, sizeof(void *)));
  for (; self->trace_count < count; self->trace_count++)
    self->traces[self->trace_count] =
        open_trace(self, ctfread_trace_at(self->job->reader, self->trace_count));
}

/* NULL where the item is left out. */
static struct copied_trace *trace_of(struct copier *self, const struct ctfread_item *item) {
  size_t index = ctfread_trace_index(self->job->processes ? item->trace : trace_whole(item->trace));
  if (index >= self->trace_count)
    open_traces(self);
  struct copied_trace *copy = self->traces[index];
  return copy && copy->is_extract && item_describes_process(item) ? NULL : copy;
}

/* The output's counters have 64 bits, so a narrower one is carried over its wraps. */
static uint64_t carried_on(const struct packet *packet, enum role role, uint64_t was,
                           uint64_t ours) {
  unsigned bits = packet->bits[role];
  uint64_t step = packet->value[role] - was;
  return ours + (bits < 64 ? step & ((1ull << bits) - 1) : step);
}

static void count_as_input(const struct job *job, struct copied_trace *self,
                           const struct packet *packet) {
  struct out_stream *stream = &self->stream;
  /* Readers take another tracer's first count for that of earlier pieces of the stream. */
  self->counts_anew = !stream->has_begun && job->starts_late &&
                      (packet->stream->model->ours || !packet_has(packet, ROLE_SEQUENCE));
  if (stream->has_begun) {
    stream->sequence = carried_on(packet, ROLE_SEQUENCE, self->sequence, stream->sequence - 1);
    stream->discarded = carried_on(packet, ROLE_DISCARDED, self->discarded, stream->discarded);
  } else {
    stream->sequence = packet->value[ROLE_SEQUENCE];
    stream->discarded = self->counts_anew ? 0 : packet->value[ROLE_DISCARDED];
  }
}

static void start_packet(const struct job *job, struct copied_trace *self,
                         const struct ctfread_item *item) {
  const struct packet *packet = item_packet(item);
  struct out_stream *stream = &self->stream;
  stream_end_packet(stream);
  if (item->stream_index != self->stream_index)
    stream_close(stream);
  if (!stream->has_begun || item->file != self->file) {
    free(stream->path);
    stream->path = path_join(self->folder, basename(item->file));
  }
  uuid_copy(self->schema->uuid, self->uuid);
  stream->schema = self->schema;
  stream->stream_class = schema_stream(self->schema, item);
  stream->instance = packet->value[ROLE_STREAM_INSTANCE];
  if (!self->is_extract)
    count_as_input(job, self, packet);
  else if (!stream->has_begun) /* Readers count losses from one packet to the next. */
    stream_start_packet(stream, item, packet->begin_cycles, packet->begin_cycles);
  stream_start_packet(stream, item, packet->begin_cycles, packet->end_cycles);
  stream->takes_first_time = !packet_has(packet, ROLE_TIME);
  self->stream_index = item->stream_index;
  self->file = item->file;
  self->offset = packet->offset;
  self->sequence = packet->value[ROLE_SEQUENCE];
  self->discarded = packet->value[ROLE_DISCARDED];
}

/* Some tracers write a whole stream as one packet. Ours stay whole, for snapshots to match up: in
 * version 1 by their numbers, and since then by their events' indexes, which may have no hole. */
static bool needs_new_packet(const struct out_stream *stream, const struct ctfread_item *event) {
  enum { HUGE_PACKET = 16 << 20 };
  const struct stream_class *source = item_packet(event)->stream;
  if (!stream->events)
    return false;
  if (!source->model->ours)
    return bits_size(&stream->packet) >= HUGE_PACKET;
  return source->has_origin && event_index(event) != stream->first_index + stream->events &&
         ctfread_trace_env(event->trace, ENV_SNAPSHOT);
}

static void copy_event(struct out_stream *stream, const struct ctfread_item *event) {
  uint64_t time = event->has_time ? event->cycles : 0;
  if (needs_new_packet(stream, event)) {
    stream->end = stream->time;
    stream_start_packet(stream, event, time, item_packet(event)->end_cycles);
  }
  stream_add_event(stream, event, time);
}

/* After deleted files, a stream's first count holds those of other processes too. */
static uint64_t own_share(const struct ctfread_item *loss) {
  uint64_t total = item_origin(loss)[ORIGIN_DISCARDED];
  return item_packet(loss)->stream->has_origin && total < loss->count ? total : loss->count;
}

static void copy_item(struct copier *self, const struct ctfread_item *item) {
  struct copied_trace *trace = trace_of(self, item);
  if (!trace)
    return;
  if (self->latest && self->latest != trace)
    stream_rest(&self->latest->stream);
  self->latest = trace;
  struct out_stream *stream = &trace->stream;
  if (!stream->is_open || item->stream_index != trace->stream_index || item->file != trace->file ||
      item_packet(item)->offset != trace->offset)
    start_packet(self->job, trace, item);
  if (item_is_event(item))
    copy_event(stream, item);
  else if (item->kind == CTFREAD_DISCARDED && trace->is_extract)
    stream->discarded += own_share(item);
  else if (item->kind == CTFREAD_DISCARDED && trace->counts_anew)
    stream->discarded = item->count;
  else if (item->kind == CTFREAD_LOST_PACKETS && trace->is_extract)
    stream->sequence += item->count;
}

void copy_traces(struct job *job) {
  struct copier self = {.job = job};
  open_traces(&self);
  for (const struct ctfread_item *item; (item = job_next(job));)
    copy_item(&self, item);
  for (size_t i = 0; i < self.trace_count; i++) {
    struct copied_trace *trace = self.traces[i];
    if (!trace)
      continue;
    stream_close(&trace->stream);
    uuid_copy(trace->schema->uuid, trace->uuid);
    environment_copy(trace->schema, WHOLE_TRACE, trace->source);
    finish_trace(trace->schema, trace->folder, ctfread_trace_flags(trace->source) & CTFREAD_NO_END);
    free(trace->folder);
    free(trace);
  }
  DICT_EACH(struct schema, schema, self.schemas)
    schema_free(schema);
  dict_free(&self.schemas);
  free(self.traces);
}
