/* Converts packet by packet, so that UUIDs, sequence numbers and the names of files all stay. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/rewrite/job.h"
#include "tools/util/files.h"
#include "tools/util/message.h"

struct copied_trace {
  const struct model *model;
  struct schema schema;
  char *folder;
};

struct copier {
  struct job *job;
  struct copied_trace *traces; /* By ctfread_trace_index(). Parts of a merged one have none. */
  size_t trace_count;
  struct out_stream stream;

  /* The input's packet that the open one stands for. */
  size_t stream_index;
  const char *file;
  uint64_t offset, sequence, discarded;
  bool counts_anew; /* It is the first after a cut, so earlier losses are not to be told. */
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

static void open_traces(struct copier *self) {
  const struct ctfread *reader = self->job->reader;
  self->trace_count = ctfread_trace_count(reader);
  self->traces = must_have(calloc(self->trace_count + 1, sizeof *self->traces));
  for (size_t i = 0; i < self->trace_count; i++) {
    const struct ctfread_trace *trace = ctfread_trace_at(reader, i);
    const struct model *model = trace_model(trace);
    if (!model || trace_env(trace) != model->env)
      continue;
    struct copied_trace *copy = &self->traces[i];
    copy->model = model;
    copy->folder = folder_for(self->job, trace);
    schema_for_trace(&copy->schema, &self->job->target, model);
    copy_correction(self->job, trace, copy->folder);
  }
}

static struct copied_trace *trace_of(struct copier *self, const struct ctfread_item *item) {
  struct copied_trace *copy = &self->traces[ctfread_trace_index(item->trace)];
  if (!copy->model)
    for (copy = self->traces; copy->model != trace_model(item->trace);)
      copy++;
  return copy;
}

/* The output's counters have 64 bits, so a narrower one is carried over its wraps. */
static uint64_t carried_on(const struct packet *packet, enum role role, uint64_t was,
                           uint64_t ours) {
  unsigned bits = packet->bits[role];
  uint64_t step = packet->value[role] - was;
  return ours + (bits < 64 ? step & ((1ull << bits) - 1) : step);
}

static void start_packet(struct copier *self, const struct ctfread_item *item) {
  const struct packet *packet = item_packet(item);
  struct out_stream *stream = &self->stream;
  struct copied_trace *trace = trace_of(self, item);
  stream_end_packet(stream);
  if (item->stream_index != self->stream_index)
    stream_close(stream);
  if (!stream->has_begun || item->file != self->file) {
    free(stream->path);
    stream->path = path_join(trace->folder, basename(item->file));
  }
  /* Readers take another tracer's first count for that of earlier pieces of the stream. */
  self->counts_anew = !stream->has_begun && self->job->starts_late &&
                      (trace->model->ours || !packet_has(packet, ROLE_SEQUENCE));
  if (stream->has_begun) {
    stream->sequence = carried_on(packet, ROLE_SEQUENCE, self->sequence, stream->sequence - 1);
    stream->discarded = carried_on(packet, ROLE_DISCARDED, self->discarded, stream->discarded);
  } else {
    stream->sequence = packet->value[ROLE_SEQUENCE];
    stream->discarded = self->counts_anew ? 0 : packet->value[ROLE_DISCARDED];
  }
  stream->schema = &trace->schema;
  stream->stream_class = schema_stream(&trace->schema, item);
  stream->instance = packet->value[ROLE_STREAM_INSTANCE];
  stream_start_packet(stream, item, packet->begin_cycles, packet->end_cycles);
  stream->takes_first_time = !packet_has(packet, ROLE_TIME);
  self->stream_index = item->stream_index;
  self->file = item->file;
  self->offset = packet->offset;
  self->sequence = packet->value[ROLE_SEQUENCE];
  self->discarded = packet->value[ROLE_DISCARDED];
}

/* Some tracers write a whole stream as one packet. Ours stay whole, for snapshots to match up. */
static void split_if_huge(struct copier *self, const struct ctfread_item *event, uint64_t time) {
  enum { HUGE_PACKET = 16 << 20 };
  struct out_stream *stream = &self->stream;
  if (bits_size(&stream->packet) < HUGE_PACKET || !stream->has_events ||
      (ctfread_trace_flags(event->trace) & CTFREAD_OWN_TRACE))
    return;
  stream->end = stream->time;
  stream_start_packet(stream, event, time, item_packet(event)->end_cycles);
}

void copy_traces(struct job *job) {
  struct copier self = {.job = job};
  open_traces(&self);
  for (const struct ctfread_item *item; (item = job_next(job));) {
    if (!self.stream.is_open || item->stream_index != self.stream_index ||
        item->file != self.file || item_packet(item)->offset != self.offset)
      start_packet(&self, item);
    if (item_is_event(item)) {
      uint64_t time = item->has_time ? item->cycles : 0;
      split_if_huge(&self, item, time);
      job_add_event(job, &self.stream, item, time);
    } else if (item->kind == CTFREAD_DISCARDED && self.counts_anew) {
      self.stream.discarded = item->count;
    }
  }
  stream_close(&self.stream);
  for (struct copied_trace *trace = self.traces; trace < self.traces + self.trace_count; trace++) {
    if (trace->model)
      write_metadata(&trace->schema, trace->folder);
    pool_free(&trace->schema.pool);
    free(trace->folder);
  }
  free(self.traces);
}
