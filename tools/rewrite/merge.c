/* Makes one trace of many. Events come in time order and go into a few pooled streams. Each
 * packet of those holds events of one packet of the input, and so keeps that one's context. */
#include <stdio.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/format/environment.h"
#include "common/format/files.h"
#include "common/format/rewritten.h"
#include "tools/rewrite/environment.h"
#include "tools/rewrite/job.h"
#include "tools/util/files.h"
#include "tools/util/gaps.h"
#include "tools/util/message.h"

enum {
  USUAL_POOLED = 16, /* Of one stream class. Busy streams beyond that take turns. */
  MOST_POOLED = 32,  /* For input whose times run backwards. */
  PACKET_BYTES = 1 << 20,
  NS_PER_S = 1000000000,
};

struct pooled {
  struct out_stream stream;
  size_t owner;           /* One more than the index of the stream that has its open packet. */
  uint64_t reserved_till; /* The end of the owner's packet. */
  struct pooled *next;
};

struct input_stream {
  const struct stream_class *source;
  const struct ctfread_trace *trace;
  struct out_stream_class *stream_class;
  struct pooled *pooled; /* Where its events went last. */
  uint64_t packet_end;
};

struct merger {
  struct job *job;
  struct schema schema;
  int64_t origin_ns;
  uint32_t *processes; /* By ctfread_trace_index(); WHOLE_TRACE where that is none. */
  size_t numbered, process_room;
  uint32_t process_count;
  struct gaps gaps;
  uint64_t now; /* The time of the latest event. */
  struct input_stream *inputs;
  size_t input_count;
  struct pooled *all_pooled;
  unsigned pooled_count, state_count;
};

/* The environment */

static bool is_process(const struct merger *self, const struct ctfread_trace *trace) {
  return ctfread_trace_process(trace) == ctfread_trace_index(trace) && job_wants(self->job, trace);
}

/* The reader may come upon more of them as it goes. */
static void number_processes(struct merger *self) {
  const struct ctfread *reader = self->job->reader;
  for (; self->numbered < ctfread_trace_count(reader); self->numbered++)
    GROWN(self->processes, self->process_room, self->numbered) =
        is_process(self, ctfread_trace_at(reader, self->numbered)) ? self->process_count++
                                                                   : WHOLE_TRACE;
}

static uint32_t process_of(struct merger *self, const struct ctfread_item *item) {
  number_processes(self);
  return self->processes[ctfread_trace_process(item->trace)];
}

static bool is_common(const struct merger *self, const char *name,
                      const struct ctfread_value *first) {
  /* Those would make it one process or snapshot among others. */
  if (starts_with(name, ENV_MERGED_PREFIX) || starts_with(name, ENV_SNAPSHOT))
    return false;
  for (size_t i = 0; i < self->numbered; i++) {
    if (self->processes[i] == WHOLE_TRACE)
      continue;
    const struct ctfread_value *value =
        ctfread_trace_env(ctfread_trace_at(self->job->reader, i), name);
    if (!value || value->kind != first->kind ||
        (value->kind == CTFREAD_STRING ? strcmp(value->text, first->text) != 0
                                       : value->u != first->u))
      return false;
  }
  return true;
}

static void add_count(struct merger *self, const char *name, uint64_t count) {
  if (count)
    environment_add(&self->schema, WHOLE_TRACE, name,
                    (struct ctfread_value){.kind = CTFREAD_UNSIGNED, .u = count});
}

/* What all have in common, and then each process's own entries as process_N_NAME. */
static void merge_environments(struct merger *self) {
  const struct ctfread *reader = self->job->reader;
  const struct ctfread_trace *first = NULL;
  bool has_ours = false;
  number_processes(self);
  for (size_t i = 0; i < self->numbered; i++) {
    has_ours |= (ctfread_trace_flags(ctfread_trace_at(reader, i)) & CTFREAD_OWN_TRACE);
    first = self->processes[i] ? first : ctfread_trace_at(reader, i);
  }
  if (has_ours) /* By this, readers know that `stack` and `state` are ours. */
    environment_add(&self->schema, WHOLE_TRACE, ENV_TRACER,
                    (struct ctfread_value){
                        .kind = CTFREAD_STRING, .text = TRACER_NAME, .count = strlen(TRACER_NAME)});
  const char *name;
  for (const struct ctfread_value *at = NULL;
       first && (at = ctfread_trace_env_next(first, at, &name));)
    if (!(has_ours && strcmp(name, ENV_TRACER) == 0) && is_common(self, name, at))
      environment_add(&self->schema, WHOLE_TRACE, name, *at);
  add_count(self, ENV_MERGED, self->process_count);
  add_count(self, ENV_WAITED, ctfread_waited_ns(reader));
  add_count(self, ENV_WRAPPED, wrapped_streams(&self->gaps));
  add_count(self, ENV_ABSENT, self->gaps.absent_events);
  for (size_t i = 0; i < self->numbered; i++)
    if (self->processes[i] != WHOLE_TRACE)
      environment_copy(&self->schema, self->processes[i], ctfread_trace_at(reader, i));
}

/* Pooled streams */

static uint64_t time_of(const struct merger *self, const struct ctfread_item *item, int64_t ns) {
  return item->has_time && ns > self->origin_ns ? (uint64_t)ns - (uint64_t)self->origin_ns : 0;
}

/* These fields of the tracer's own events are readings of the clock, which a merge replaces. */
static void move_readings(const struct merger *self, const struct ctfread_item *event) {
  static const char *const names[] = {"since", "until"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    struct ctfread_value *value = (struct ctfread_value *)ctfread_field(event, names[i]);
    if (value && value->kind == CTFREAD_UNSIGNED)
      value->u = time_of(self, event, ctfread_time_at(event, value->u));
  }
}

static struct pooled *add_pooled(struct merger *self, struct out_stream_class *stream_class) {
  struct pooled *pooled = must_have(pool_take(&self->schema.pool, sizeof *pooled)),
                **end = &self->all_pooled;
  char name[32] = STATE_FILE;
  if (!stream_class->is_state)
    snprintf(name, sizeof name, STREAM_FILE_PREFIX "%u", self->pooled_count - self->state_count);
  else if (self->state_count++)
    snprintf(name, sizeof name, STATE_FILE "_%u", self->state_count);
  pooled->stream = (struct out_stream){.schema = &self->schema,
                                       .stream_class = stream_class,
                                       .path = path_join(self->job->output, name),
                                       .instance = self->pooled_count++};
  while (*end)
    end = &(*end)->next;
  return *end = pooled;
}

/* One that nobody needs any more; else a new one; else the one that has been idle longest. */
static struct pooled *choose_pooled(struct merger *self, struct out_stream_class *stream_class,
                                    uint64_t time) {
  struct pooled *idlest = NULL;
  unsigned count = 0;
  for (struct pooled *pooled = self->all_pooled; pooled; pooled = pooled->next) {
    if (pooled->stream.stream_class != stream_class)
      continue;
    if (pooled->stream.end <= time && (!pooled->owner || pooled->reserved_till < time))
      return pooled;
    if (!idlest || pooled->stream.end < idlest->stream.end)
      idlest = pooled;
    count++;
  }
  unsigned limit = idlest && idlest->stream.end > time ? MOST_POOLED
                   : stream_class->is_state            ? 1
                                                       : USUAL_POOLED;
  return idlest && count >= limit ? idlest : add_pooled(self, stream_class);
}

static bool owns_pooled(const struct input_stream *input, const struct ctfread_item *item) {
  return input->pooled && input->pooled->owner == item->stream_index + 1;
}

static void start_packet(struct merger *self, struct input_stream *input,
                         const struct ctfread_item *item, uint64_t time) {
  const struct stream_class *source = item_packet(item)->stream;
  if (input->source != source || input->trace != item->trace)
    input->stream_class = schema_stream(&self->schema, item);
  input->source = source;
  input->trace = item->trace;
  if (source->clock && !source->clock->absolute)
    self->schema.clocks->absolute = false;
  if (owns_pooled(input, item))
    input->pooled->owner = 0;
  struct pooled *pooled = input->pooled = choose_pooled(self, input->stream_class, time);
  pooled->owner = item->stream_index + 1;
  pooled->reserved_till = input->packet_end;
  pooled->stream.process = process_of(self, item);
  if (!pooled->stream.has_begun) /* Readers count losses from one packet to the next. */
    stream_start_packet(&pooled->stream, item, time, time);
  stream_start_packet(&pooled->stream, item, time, time);
}

static void take_item(struct merger *self, const struct ctfread_item *item) {
  if (self->job->processes && process_of(self, item) == WHOLE_TRACE &&
      item->kind != CTFREAD_LOST_PACKETS)
    return;
  if (item->kind == CTFREAD_PACKET || item->kind == CTFREAD_GAP)
    gaps_take(&self->gaps, item);
  if (item->kind == CTFREAD_GAP || item_describes_process(item))
    return;
  if (item->stream_index >= self->input_count)
    self->inputs =
        grow_to_hold(self->inputs, &self->input_count, item->stream_index, sizeof *self->inputs);
  struct input_stream *input = &self->inputs[item->stream_index];
  uint64_t time = time_of(self, item, item->time_ns);
  if (item->kind == CTFREAD_PACKET) {
    if (owns_pooled(input, item))
      input->pooled->owner = 0;
    input->packet_end = packet_has(item_packet(item), ROLE_END_TIME)
                            ? time_of(self, item, item->end_ns)
                            : UINT64_MAX;
    return;
  }
  if (item_is_event(item))
    self->now = time;
  else if (item_packet(item)->stream->has_origin && time < self->now)
    time = self->now; /* A ring's loss reaches back to its packet before, in whichever stream. */
  if (!item_is_event(item) || !owns_pooled(input, item) || time < input->pooled->stream.end ||
      bits_size(&input->pooled->stream.packet) > PACKET_BYTES)
    start_packet(self, input, item, time);
  struct out_stream *stream = &input->pooled->stream;
  if (input->stream_class->is_state && item_is_event(item) && tells_of_gaps(item->name))
    move_readings(self, item);
  if (item_is_event(item))
    stream_add_event(stream, item, time > stream->end ? time : stream->end);
  else if (item->kind == CTFREAD_DISCARDED)
    stream->discarded += item->count;
  else
    stream->sequence += item->count;
}

void merge_traces(struct job *job) {
  int64_t first_ns = 0;
  ctfread_span(job->reader, &first_ns, NULL);
  int64_t origin_seconds = first_ns < 0 ? (first_ns + 1) / NS_PER_S - 1 : 0;
  struct merger self = {.job = job, .origin_ns = (int64_t)((uint64_t)origin_seconds * NS_PER_S)};
  schema_for_merge(&self.schema, &job->target, origin_seconds);
  gaps_start(&self.gaps, job->reader);
  for (const struct ctfread_item *item; (item = job_next(job));)
    take_item(&self, item);
  for (struct pooled *pooled = self.all_pooled; pooled; pooled = pooled->next)
    stream_close(&pooled->stream);
  merge_environments(&self);
  finish_trace(&self.schema, job->output, traces_with(job->reader, CTFREAD_NO_END));
  schema_free(&self.schema);
  gaps_free(&self.gaps);
  free(self.inputs);
  free(self.processes);
}
