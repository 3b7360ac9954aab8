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
  struct packet_facts facts;
  uint64_t generation, events_before, came_ms;
  uint8_t flags;
  uint8_t bytes[];
};

struct open_stream {
  bool resumed; /* Its file has been looked at. */
  bool ended;   /* Its file has the last packet. */
  struct stream_end file;
  uint64_t missing; /* Events that were sent before its newest packet, and not stored. */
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
  uint64_t sent, held_events; /* `sent` is from its end. */
  /* Over TCP a sender knows what was refused, and keeps or drops that; so only a killed one leaves
   * anything `missing`. */
  uint64_t dropped, missing;
  struct losses losses; /* With the count that is on disk. */
  struct frame tally;   /* The newest; it owns its data. */
};

struct collector {
  struct store *store;
  bool in_order;
  struct assembly assembly;
  TAILQ_HEAD(trace_list, open_trace) traces;
  size_t trace_count, held_bytes;
  struct collector_totals totals;
};

static bool has_metadata(const struct open_trace *trace, uint64_t generation) {
  return trace->stored && trace->stored->generation && trace->stored->generation >= generation;
}

static void resume(struct collector *self, struct open_trace *trace, struct open_stream *stream) {
  if (stream->resumed || !trace->stored)
    return;
  stream->file = store_resume(self->store, trace->stored, dict_key(stream));
  stream->resumed = true;
}

static bool is_repeat(const struct open_stream *stream, uint64_t sequence) {
  return stream->ended || sequence < stream->file.next_sequence;
}

static void note_missing(struct open_trace *trace, struct open_stream *stream,
                         const struct held_packet *packet) {
  uint64_t accounted = stream->file.events + stream->missing;
  if (packet->events_before <= accounted)
    return;
  stream->missing += packet->events_before - accounted;
  trace->missing += packet->events_before - accounted;
  losses_widen(&trace->losses, stream->file.time ? stream->file.time : packet->facts.begin,
               packet->facts.begin);
}

/* Returns whether the stream is sure to have the packet now. */
static bool write_packet(struct collector *self, struct open_trace *trace,
                         struct open_stream *stream, const struct held_packet *packet,
                         const uint8_t *bytes) {
  const struct packet_facts *facts = &packet->facts;
  struct stream_end *file = &stream->file;
  if (is_repeat(stream, facts->sequence))
    return facts->sequence >= file->whole_from && facts->sequence < file->next_sequence;
  bool is_last = packet->flags & FRAME_LAST;
  enum packet_place place = !file->next_sequence ? PLACE_FIRST
                            : is_last            ? PLACE_LAST
                                                 : PLACE_MIDDLE;
  if (!self->in_order)
    note_missing(trace, stream, packet);
  if (!has_metadata(trace, packet->generation) ||
      !store_packet(self->store, trace->stored, dict_key(stream), bytes, facts, place)) {
    self->totals.refused++;
    return false;
  }
  self->totals.events += facts->events;
  self->totals.bytes += facts->size;
  stream->ended = is_last;
  stream_end_pass(file, facts);
  return true;
}

/* Returns whether the trace on disk counts all the losses that are known. */
static bool write_losses(struct collector *self, struct open_trace *trace) {
  struct losses losses = trace->losses;
  losses.events = trace->dropped + trace->missing;
  if (losses.events <= trace->losses.events)
    return true;
  if (!trace->stored || !trace->tally.data ||
      !store_losses(self->store, trace->stored, trace->tally.data, trace->tally.size, losses))
    return false;
  trace->losses = losses;
  return true;
}

static bool is_due(const struct collector *self, const struct open_trace *trace,
                   const struct open_stream *stream, const struct held_packet *packet,
                   uint64_t now_ms) {
  uint64_t next = stream->file.next_sequence;
  if (self->in_order || is_repeat(stream, packet->facts.sequence))
    return true;
  if (!has_metadata(trace, packet->generation))
    return false;
  if (next ? packet->facts.sequence == next : packet->flags & FRAME_FIRST)
    return true;
  return now_ms - packet->came_ms >= (next ? GAP_WAIT_MS : FIRST_WAIT_MS);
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
    trace->held_events -= packet->facts.events;
    self->held_bytes -= sizeof *packet + packet->facts.size;
    free(packet);
  }
}

static void release_all(struct collector *self, struct open_trace *trace, uint64_t now_ms,
                        size_t keep) {
  DICT_EACH(struct open_stream, stream, trace->streams)
    release(self, trace, stream, now_ms, keep);
}

static void hold(struct collector *self, struct open_trace *trace, struct open_stream *stream,
                 const struct held_packet *packet, const uint8_t *bytes) {
  struct held_packet *before = TAILQ_LAST(&stream->held, held_list);
  while (before && before->facts.sequence > packet->facts.sequence)
    before = TAILQ_PREV(before, held_list, place);
  if (before && before->facts.sequence == packet->facts.sequence)
    return;
  struct held_packet *copy = must_have(malloc(sizeof *copy + packet->facts.size));
  *copy = *packet;
  memcpy(copy->bytes, bytes, packet->facts.size);
  if (before)
    TAILQ_INSERT_AFTER(&stream->held, before, copy, place);
  else
    TAILQ_INSERT_HEAD(&stream->held, copy, place);
  stream->held_count++;
  trace->held_events += copy->facts.events;
  self->held_bytes += sizeof *copy + copy->facts.size;
}

static uint64_t missing_of(const struct open_trace *trace) {
  uint64_t come = trace->held_events + (trace->stored ? trace->stored->events : 0);
  return trace->sent > come ? trace->sent - come : 0;
}

/* A tally has the time range of its whole trace. */
static void widen_to_tally(struct open_trace *trace) {
  struct packet_facts facts;
  if (packet_facts(trace->tally.data, trace->tally.size, trace->uuid, &facts))
    losses_widen(&trace->losses, facts.begin, facts.end);
}

static void close_trace(struct collector *self, struct open_trace *trace) {
  release_all(self, trace, 0, 0);
  dict_free(&trace->streams);
  if (missing_of(trace) > trace->missing) { /* A stream lacks its last packet, or all of them. */
    trace->missing = missing_of(trace);
    widen_to_tally(trace);
  }
  trace->ended &= write_losses(self, trace);
  uint64_t lost = trace->dropped + trace->missing, told = trace->stored ? trace->stored->lost : 0;
  self->totals.lost += lost > told ? lost - told : 0;
  free((void *)trace->tally.data);
  if (trace->stored) {
    trace->stored->ended = trace->ended;
    trace->stored->lost = lost > told ? lost : told;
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
  return message->kind == FRAME_PACKET
             ? message->flags & (FRAME_FIRST | FRAME_LAST)
             : message->kind != FRAME_METADATA || message->generation <= stored->generation;
}

static struct open_trace *find_open(const struct collector *self, const uint8_t uuid[16]) {
  struct open_trace *trace = TAILQ_FIRST(&self->traces);
  while (trace && memcmp(trace->uuid, uuid, sizeof trace->uuid) != 0)
    trace = TAILQ_NEXT(trace, place);
  return trace;
}

static struct open_trace *find_trace(struct collector *self, const struct frame *message) {
  struct open_trace *trace = find_open(self, message->uuid);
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

static bool take_packet(struct collector *self, struct open_trace *trace,
                        const struct frame *message, uint64_t now_ms) {
  struct packet_facts facts;
  bool is_whole = packet_facts(message->data, message->size, message->uuid, &facts) &&
                  facts.size == message->size;
  struct open_stream *stream = is_whole ? find_stream(trace, message->name) : NULL;
  if (!stream) {
    self->totals.refused++;
    return false;
  }
  const struct held_packet packet = {.facts = facts,
                                     .came_ms = now_ms,
                                     .generation = message->generation,
                                     .events_before = message->events_before,
                                     .flags = message->flags};
  resume(self, trace, stream);
  bool is_taken = true;
  if (is_due(self, trace, stream, &packet, now_ms))
    is_taken = write_packet(self, trace, stream, &packet, message->data);
  else
    hold(self, trace, stream, &packet, message->data);
  release(self, trace, stream, now_ms, MAX_HELD_PACKETS);
  for (trace = TAILQ_LAST(&self->traces, trace_list); trace && self->held_bytes > MAX_HELD_BYTES;
       trace = TAILQ_PREV(trace, trace_list, place))
    release_all(self, trace, now_ms, 0);
  return is_taken;
}

static bool take_metadata(struct collector *self, struct open_trace *trace,
                          const struct frame *message, uint64_t now_ms) {
  bool is_new = !has_metadata(trace, 0);
  bool is_taken = store_metadata(self->store, message);
  trace->stored = store_find(self->store, message->uuid);
  self->totals.traces += is_new && has_metadata(trace, 0);
  release_all(self, trace, now_ms, MAX_HELD_PACKETS);
  return is_taken;
}

static bool take_tally(struct collector *self, struct open_trace *trace,
                       const struct frame *message) {
  struct packet_facts facts;
  if (message->size > TALLY_MAX ||
      !packet_facts(message->data, message->size, message->uuid, &facts) ||
      facts.size != message->size)
    return false;
  frame_keep(&trace->tally, message);
  if (facts.discarded > trace->dropped) {
    trace->dropped = facts.discarded;
    widen_to_tally(trace);
  }
  bool is_taken = write_losses(self, trace) && trace->stored;
  bool is_end = message->kind == FRAME_END;
  trace->ended |= is_end;
  if (message->events_before)
    trace->sent = message->events_before;
  /* A tally with that count is a standby's, for a trace of which no more will come. */
  if (is_end ? self->in_order : message->events_before > 0)
    close_trace(self, trace);
  return is_taken;
}

bool collector_take(struct collector *self, const struct frame *frame, uint64_t now_ms) {
  const struct frame *message =
      frame->kind == FRAME_HELLO ? NULL : assembly_add(&self->assembly, frame);
  if (message && message->kind == FRAME_CLOCK)
    return store_clock(self->store, message);
  struct open_trace *trace = message ? find_trace(self, message) : NULL;
  if (!trace)
    return true;
  trace->heard_ms = now_ms;
  return message->kind == FRAME_METADATA ? take_metadata(self, trace, message, now_ms)
         : message->kind == FRAME_PACKET ? take_packet(self, trace, message, now_ms)
                                         : take_tally(self, trace, message);
}

bool collector_missing(const struct collector *self, const struct frame *end, uint64_t *events) {
  const struct open_trace *trace = find_open(self, end->uuid);
  *events = trace ? missing_of(trace) : 0;
  return trace;
}

bool collector_tick(struct collector *self, uint64_t now_ms) {
  for (struct open_trace *next, *trace = TAILQ_FIRST(&self->traces); trace; trace = next) {
    next = TAILQ_NEXT(trace, place);
    if (now_ms - trace->heard_ms >= (trace->ended ? LINGER_MS : IDLE_MS)) {
      close_trace(self, trace);
    } else {
      release_all(self, trace, now_ms, MAX_HELD_PACKETS);
      write_losses(self, trace);
    }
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
