/* Sorts and deduplicates packets; see collector.h. */
#include "tools/net/collector.h"

#include <stdlib.h>
#include <string.h>

#include "tools/net/assembly.h"
#include "tools/util/dict.h"
#include "tools/util/message.h"

enum {
  GAP_WAIT_MS = 2000,   /* For a datagram that others have overtaken. */
  FIRST_WAIT_MS = 5000, /* For a stream's first packet, which its sender repeats. */
  LINGER_MS = 3000,     /* After a trace's end. */
  IDLE_MS = 60000,
  MAX_STREAMS = 4096, /* Of a trace. */
  MAX_HELD_BYTES = 256 << 20,
  MAX_HELD_PACKETS = 1 << 16, /* Of a stream. */
};

struct held_packet {
  TAILQ_ENTRY(held_packet) place;
  uint64_t sequence, came_ms;
  uint32_t generation, size;
  uint8_t flags;
  uint8_t bytes[];
};

struct open_stream {
  bool resumed;                            /* Its file has been looked at. */
  bool started, ended;                     /* Its file has a packet; has the last one. */
  uint64_t next_sequence;                  /* If started. */
  TAILQ_HEAD(held_list, held_packet) held; /* Sorted. */
  size_t held_count;
};

struct open_trace {
  TAILQ_ENTRY(open_trace) place; /* The one that was heard of last comes first. */
  uint8_t uuid[16];
  struct stored_trace *stored; /* NULL until its metadata comes. */
  struct dict streams;         /* By name. */
  uint64_t heard_ms;
  bool ended;
};

struct collector {
  struct store *store;
  bool in_order;
  struct assembly assembly;
  TAILQ_HEAD(trace_list, open_trace) traces;
  size_t trace_count, held_bytes;
  struct collector_totals totals;
};

static bool has_metadata(const struct open_trace *trace, uint32_t generation) {
  return trace->stored && trace->stored->generation && trace->stored->generation >= generation;
}

static void resume(struct collector *self, struct open_trace *trace, struct open_stream *stream) {
  if (stream->resumed || !trace->stored)
    return;
  stream->started =
      store_resume(self->store, trace->stored, dict_key(stream), &stream->next_sequence);
  stream->resumed = true;
}

static bool is_repeat(const struct open_stream *stream, uint64_t sequence) {
  return stream->ended || (stream->started && sequence < stream->next_sequence);
}

static void write_packet(struct collector *self, struct open_trace *trace,
                         struct open_stream *stream, const struct held_packet *packet,
                         const uint8_t *bytes) {
  if (is_repeat(stream, packet->sequence))
    return;
  bool is_last = packet->flags & FRAME_LAST;
  enum packet_place place = !stream->started ? PLACE_FIRST : is_last ? PLACE_LAST : PLACE_MIDDLE;
  if (!has_metadata(trace, packet->generation) ||
      !store_packet(self->store, trace->stored, dict_key(stream), bytes, packet->size, place)) {
    self->totals.refused++;
    return;
  }
  self->totals.packets++;
  self->totals.bytes += packet->size;
  if (stream->started)
    self->totals.lost += packet->sequence - stream->next_sequence;
  stream->started = true;
  stream->ended = is_last;
  stream->next_sequence = packet->sequence + 1;
}

static bool is_due(const struct collector *self, const struct open_trace *trace,
                   const struct open_stream *stream, const struct held_packet *packet,
                   uint64_t now_ms) {
  if (self->in_order || is_repeat(stream, packet->sequence))
    return true;
  if (!has_metadata(trace, packet->generation))
    return false;
  if (stream->started ? packet->sequence == stream->next_sequence : packet->flags & FRAME_FIRST)
    return true;
  return now_ms - packet->came_ms >= (stream->started ? GAP_WAIT_MS : FIRST_WAIT_MS);
}

/* Writes the packets that are due, and any more until no more than `keep` are left. */
static void release(struct collector *self, struct open_trace *trace, struct open_stream *stream,
                    uint64_t now_ms, size_t keep) {
  resume(self, trace, stream);
  struct held_packet *next, *packet = TAILQ_FIRST(&stream->held);
  for (; packet && (stream->held_count > keep || is_due(self, trace, stream, packet, now_ms));
       packet = next) {
    next = TAILQ_NEXT(packet, place);
    write_packet(self, trace, stream, packet, packet->bytes);
    TAILQ_REMOVE(&stream->held, packet, place);
    stream->held_count--;
    self->held_bytes -= sizeof *packet + packet->size;
    free(packet);
  }
}

static void release_all(struct collector *self, struct open_trace *trace, uint64_t now_ms,
                        size_t keep) {
  DICT_EACH(struct open_stream, stream, trace->streams)
    release(self, trace, stream, now_ms, keep);
}

static void hold(struct collector *self, struct open_stream *stream,
                 const struct held_packet *packet, const uint8_t *bytes) {
  struct held_packet *before = TAILQ_LAST(&stream->held, held_list);
  while (before && before->sequence > packet->sequence)
    before = TAILQ_PREV(before, held_list, place);
  if (before && before->sequence == packet->sequence)
    return;
  struct held_packet *copy = must_have(malloc(sizeof *copy + packet->size));
  *copy = *packet;
  memcpy(copy->bytes, bytes, packet->size);
  if (before)
    TAILQ_INSERT_AFTER(&stream->held, before, copy, place);
  else
    TAILQ_INSERT_HEAD(&stream->held, copy, place);
  stream->held_count++;
  self->held_bytes += sizeof *copy + copy->size;
}

static void close_trace(struct collector *self, struct open_trace *trace) {
  release_all(self, trace, 0, 0);
  dict_free(&trace->streams);
  if (trace->stored) {
    trace->stored->ended = trace->ended;
    store_finish(self->store, trace->stored);
  }
  TAILQ_REMOVE(&self->traces, trace, place);
  self->trace_count--;
  free(trace);
}

/* Whether it only repeats part of a trace that is finished, which is then better left closed. */
static bool is_late_repeat(const struct stored_trace *stored, const struct frame *message) {
  if (!stored || !stored->ended)
    return false;
  return message->kind == FRAME_PACKET ? message->flags & (FRAME_FIRST | FRAME_LAST)
                                       : message->generation <= stored->generation;
}

static struct open_trace *find_trace(struct collector *self, const struct frame *message) {
  struct open_trace *trace = TAILQ_FIRST(&self->traces);
  while (trace && memcmp(trace->uuid, message->uuid, sizeof trace->uuid) != 0)
    trace = TAILQ_NEXT(trace, place);
  if (trace) {
    TAILQ_REMOVE(&self->traces, trace, place);
  } else {
    struct stored_trace *stored = store_find(self->store, message->uuid);
    if (is_late_repeat(stored, message))
      return NULL;
    if (self->trace_count == MAX_OPEN_TRACES)
      close_trace(self, TAILQ_LAST(&self->traces, trace_list));
    trace = must_have(calloc(1, sizeof *trace));
    memcpy(trace->uuid, message->uuid, sizeof trace->uuid);
    trace->stored = stored;
    trace->ended = stored && stored->ended;
    self->trace_count++;
  }
  TAILQ_INSERT_HEAD(&self->traces, trace, place);
  return trace;
}

static struct open_stream *find_stream(struct open_trace *trace, const char *name) {
  struct open_stream *stream = dict_find(&trace->streams, name, strlen(name));
  if (stream || trace->streams.count == MAX_STREAMS || !is_stream_name(name))
    return stream;
  stream = dict_get(&trace->streams, name, strlen(name), sizeof *stream, NULL);
  TAILQ_INIT(&stream->held);
  return stream;
}

static void take_packet(struct collector *self, struct open_trace *trace,
                        const struct frame *message, uint64_t now_ms) {
  struct packet_facts facts;
  bool is_whole = packet_facts(message->data, message->size, message->uuid, &facts) &&
                  facts.size == message->size;
  struct open_stream *stream = is_whole ? find_stream(trace, message->name) : NULL;
  if (!stream) {
    self->totals.refused++;
    return;
  }
  const struct held_packet packet = {.sequence = facts.sequence,
                                     .came_ms = now_ms,
                                     .generation = message->generation,
                                     .size = message->size,
                                     .flags = message->flags};
  resume(self, trace, stream);
  if (is_due(self, trace, stream, &packet, now_ms))
    write_packet(self, trace, stream, &packet, message->data);
  else
    hold(self, stream, &packet, message->data);
  release(self, trace, stream, now_ms, MAX_HELD_PACKETS);
  for (trace = TAILQ_LAST(&self->traces, trace_list); trace && self->held_bytes > MAX_HELD_BYTES;
       trace = TAILQ_PREV(trace, trace_list, place))
    release_all(self, trace, now_ms, 0);
}

static void take_metadata(struct collector *self, struct open_trace *trace,
                          const struct frame *message, uint64_t now_ms) {
  bool is_new = !has_metadata(trace, 0);
  store_metadata(self->store, message);
  trace->stored = store_find(self->store, message->uuid);
  self->totals.traces += is_new && has_metadata(trace, 0);
  release_all(self, trace, now_ms, MAX_HELD_PACKETS);
}

void collector_take(struct collector *self, const struct frame *frame, uint64_t now_ms) {
  const struct frame *message =
      frame->kind == FRAME_HELLO ? NULL : assembly_add(&self->assembly, frame);
  struct open_trace *trace = message ? find_trace(self, message) : NULL;
  if (!trace)
    return;
  trace->heard_ms = now_ms;
  trace->ended |= message->kind == FRAME_END;
  if (message->kind == FRAME_METADATA)
    take_metadata(self, trace, message, now_ms);
  else if (message->kind == FRAME_PACKET)
    take_packet(self, trace, message, now_ms);
  else if (self->in_order)
    close_trace(self, trace);
}

bool collector_tick(struct collector *self, uint64_t now_ms) {
  for (struct open_trace *next, *trace = TAILQ_FIRST(&self->traces); trace; trace = next) {
    next = TAILQ_NEXT(trace, place);
    if (now_ms - trace->heard_ms >= (trace->ended ? LINGER_MS : IDLE_MS))
      close_trace(self, trace);
    else
      release_all(self, trace, now_ms, MAX_HELD_PACKETS);
  }
  return self->trace_count > 0;
}

struct collector *collector_open(struct store *store, bool in_order) {
  struct collector *self = must_have(calloc(1, sizeof *self));
  self->store = store;
  self->in_order = in_order;
  assembly_init(&self->assembly);
  TAILQ_INIT(&self->traces);
  return self;
}

struct collector_totals collector_totals(const struct collector *self) {
  return self->totals;
}

struct collector_totals collector_close(struct collector *self) {
  for (struct open_trace *next, *trace = TAILQ_FIRST(&self->traces); trace; trace = next) {
    next = TAILQ_NEXT(trace, place);
    close_trace(self, trace);
  }
  struct collector_totals totals = self->totals;
  assembly_free(&self->assembly);
  store_close(self->store);
  free(self);
  return totals;
}
