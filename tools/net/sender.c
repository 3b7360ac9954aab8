/* Keeps what a receiver needs to make sense of each trace: its metadata, and the first and last
 * packet of each stream. Between those two, any lost packet shows as a gap in the sequence. */
#include "tools/net/sender.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "common/format/files.h"
#include "tools/net/link.h"
#include "tools/util/dict.h"
#include "tools/util/message.h"
#include "tools/util/now.h"

enum {
  QUICK_REPEATS = 4, /* Over UDP, after each change... */
  QUICK_REPEAT_MS = 50,
  SLOW_REPEAT_MS = 1000, /* ...and then while packets flow. */
  STATE_REPEATS = 2,
  /* A full queue may hold up the drain for this long, and for a tenth of the time after that. */
  PATIENCE_MS = 1000,
  CLOSE_STALL_MS = 2000, /* At the end: how long to wait for any progress, */
  CLOSE_DROP_MS = 6000,  /* for the packets, */
  CLOSE_MS = 10000,      /* and for everything. */
};

struct sent_stream {
  struct frame first, last; /* They own their data. */
  struct packet_head newest;
};

struct sent_trace {
  LIST_ENTRY(sent_trace) place;
  struct frame metadata; /* It owns its data. */
  bool metadata_is_queued, has_news, ended;
  uint64_t messages;
  uint64_t end_serial;
  unsigned quick_repeats;
  uint64_t repeated_ms;
  struct dict streams; /* By name. */
};

struct sender {
  struct link *link;
  const struct link_state *state;
  struct sink *sink;
  const char *url;
  bool is_udp, flight;
  LIST_HEAD(, sent_trace) traces; /* The one that was used last comes first. */
  uint64_t packets, dropped;
  uint64_t waited_ms, opened_ms;
};

static struct frame new_message(struct sent_trace *trace, enum frame_kind kind, const char *name,
                                const void *bytes, size_t size) {
  struct frame frame = {.kind = kind,
                        .number = ++trace->messages,
                        .generation = trace->metadata.generation,
                        .data = bytes,
                        .size = size <= MESSAGE_MAX ? size : MESSAGE_MAX + 1};
  memcpy(frame.uuid, trace->metadata.uuid, sizeof frame.uuid);
  /* The end of a long name tells more than its start: it has the pid. */
  size_t length = strlen(name);
  snprintf(frame.name, sizeof frame.name, "%s",
           name + (length > FRAME_NAME_MAX ? length - FRAME_NAME_MAX : 0));
  return frame;
}

static void keep(struct frame *kept, struct frame frame) {
  void *copy = memcpy(must_have(malloc(frame.size + 1)), frame.data, frame.size);
  free((void *)kept->data);
  *kept = frame;
  kept->data = copy;
}

static struct sent_trace *find_trace(struct sender *self, const uint8_t uuid[16]) {
  struct sent_trace *trace;
  LIST_FOREACH(trace, &self->traces, place)
  if (memcmp(trace->metadata.uuid, uuid, sizeof trace->metadata.uuid) == 0)
    break;
  if (trace) {
    LIST_REMOVE(trace, place);
  } else {
    trace = must_have(calloc(1, sizeof *trace));
    memcpy(trace->metadata.uuid, uuid, sizeof trace->metadata.uuid);
  }
  LIST_INSERT_HEAD(&self->traces, trace, place);
  return trace;
}

static void forget_trace(struct sent_trace *trace) {
  DICT_EACH(struct sent_stream, stream, trace->streams) {
    free((void *)stream->first.data);
    free((void *)stream->last.data);
  }
  dict_free(&trace->streams);
  LIST_REMOVE(trace, place);
  free((void *)trace->metadata.data);
  free(trace);
}

static void want_repeats(struct sender *self, struct sent_trace *trace) {
  if (!self->is_udp)
    return;
  if (!trace->quick_repeats)
    trace->repeated_ms = now_ms();
  trace->quick_repeats = QUICK_REPEATS;
}

/* Metadata leaves only when something needs it, as a starting program changes it often. */
static bool queue_metadata(struct sender *self, struct sent_trace *trace) {
  if (!trace->metadata_is_queued && trace->metadata.generation) {
    trace->metadata_is_queued = link_add(self->link, &trace->metadata, LINK_VITAL);
    want_repeats(self, trace);
  }
  return trace->metadata_is_queued;
}

/* Rides out a burst while a receiver is there, within a budget that keeps the host moving. */
static void wait_for_space(struct sender *self, size_t size) {
  while (!link_has_space(self->link, size, LINK_PLAIN) && self->state->connected &&
         size < MESSAGE_MAX) {
    uint64_t began = now_ms(), earned = (began - self->opened_ms) / 10;
    if (self->waited_ms < earned)
      self->waited_ms = earned; /* A long calm buys no long wait. */
    if (self->waited_ms >= earned + PATIENCE_MS)
      return;
    link_wait(self->link);
    self->waited_ms += now_ms() - began;
  }
}

static void queue_packet(struct sender *self, struct sent_trace *trace,
                         const struct frame *packet) {
  /* Without `state`, the stacks of all later events would be lost too. */
  bool is_state = strcmp(packet->name, STATE_FILE) == 0, is_vital = packet->flags || is_state;
  if (!is_vital)
    wait_for_space(self, packet->size);
  self->packets++;
  trace->has_news = true;
  if (!queue_metadata(self, trace) ||
      !link_add(self->link, packet, is_vital ? LINK_VITAL : LINK_PLAIN))
    self->dropped++;
  else if (is_state && self->is_udp && !packet->flags)
    for (int i = 0; i < STATE_REPEATS; i++)
      link_add(self->link, packet, LINK_REPEAT);
}

static void take_packet(struct sender *self, struct sent_trace *trace, const char *file,
                        const void *bytes, size_t size) {
  struct frame packet = new_message(trace, FRAME_PACKET, file, bytes, size);
  bool is_new;
  struct sent_stream *stream =
      dict_get(&trace->streams, packet.name, strlen(packet.name), sizeof *stream, &is_new);
  if (is_new) {
    packet.flags = FRAME_FIRST;
    keep(&stream->first, packet);
    want_repeats(self, trace);
  }
  memcpy(&stream->newest, bytes, sizeof stream->newest);
  if (self->flight && size <= MESSAGE_MAX)
    keep(&stream->last, packet);
  queue_packet(self, trace, &packet);
}

/* One more packet, an empty one, lets a reader count those that were lost at the very end. The next
 * snapshot goes on with the same numbers, so a snapshot repeats its last packet instead. */
static void end_stream(struct sender *self, struct sent_trace *trace, struct sent_stream *stream) {
  if (stream->last.data) {
    stream->last.flags |= FRAME_LAST;
    link_add(self->link, &stream->last, LINK_REPEAT);
    return;
  }
  struct packet_head head = stream->newest;
  head.timestamp_begin = head.timestamp_end;
  head.content_size = head.packet_size = 8 * sizeof head;
  head.packet_seq_num++;
  struct text bytes = {0};
  int error = 0;
  if (self->sink->pack_packet)
    error = self->sink->pack_packet(self->sink, &head, 0, "", 0, &bytes);
  else
    text_add_bytes(&bytes, &head, sizeof head);
  if (!error && !bytes.failed) {
    keep(&stream->last,
         new_message(trace, FRAME_PACKET, stream->first.name, bytes.bytes, bytes.length));
    stream->last.flags = FRAME_LAST;
    stream->last.generation = stream->first.generation;
    queue_packet(self, trace, &stream->last);
  }
  text_free(&bytes);
}

static void end_trace(struct sender *self, struct sent_trace *trace) {
  if (trace->ended)
    return;
  queue_metadata(self, trace);
  DICT_EACH(struct sent_stream, stream, trace->streams)
    end_stream(self, trace, stream);
  struct frame end = new_message(trace, FRAME_END, "", NULL, 0);
  link_add(self->link, &end, LINK_VITAL);
  trace->ended = true;
  /* If nothing of it was ever queued, there is nothing to wait for. */
  trace->end_serial = trace->metadata_is_queued ? self->state->added : 0;
  want_repeats(self, trace);
}

void sender_take(struct sender *self, const uint8_t uuid[16], const char *folder, const char *file,
                 const void *bytes, size_t size) {
  struct sent_trace *trace = find_trace(self, uuid);
  if (!file) {
    end_trace(self, trace);
  } else if (strcmp(file, METADATA_FILE) == 0) {
    const char *slash = strrchr(folder, '/');
    trace->metadata.generation++;
    keep(&trace->metadata,
         new_message(trace, FRAME_METADATA, slash ? slash + 1 : folder, bytes, size));
    trace->metadata_is_queued = false;
  } else if (size >= sizeof(struct packet_head)) {
    take_packet(self, trace, file, bytes, size);
  }
  link_work(self->link);
}

/* The receiver may be a new one, which has none of the metadata. */
static void on_connect(void *argument) {
  struct sender *self = argument;
  struct sent_trace *trace;
  if (!self->state->settled)
    return;
  LIST_FOREACH(trace, &self->traces, place)
  if (trace->metadata.generation && (!trace->ended || trace->end_serial > self->state->settled))
    link_add(self->link, &trace->metadata, LINK_AHEAD);
}

static void repeat(struct sender *self, struct sent_trace *trace) {
  DICT_EACH(struct sent_stream, stream, trace->streams) {
    link_add(self->link, &stream->first, LINK_AHEAD);
    if (trace->ended && stream->last.data)
      link_add(self->link, &stream->last, LINK_REPEAT);
  }
  if (trace->metadata.generation)
    link_add(self->link, &trace->metadata, LINK_AHEAD);
  if (trace->ended) {
    struct frame end = new_message(trace, FRAME_END, "", NULL, 0);
    link_add(self->link, &end, LINK_REPEAT);
  }
  trace->quick_repeats -= trace->quick_repeats > 0;
  trace->has_news = false;
  trace->repeated_ms = now_ms();
}

unsigned sender_work(struct sender *self) {
  uint64_t now = now_ms();
  bool repeats_soon = false;
  for (struct sent_trace *next, *trace = LIST_FIRST(&self->traces); trace; trace = next) {
    next = LIST_NEXT(trace, place);
    unsigned pause = trace->quick_repeats ? QUICK_REPEAT_MS : SLOW_REPEAT_MS;
    if (self->is_udp && (trace->quick_repeats || trace->has_news) &&
        now >= trace->repeated_ms + pause)
      repeat(self, trace);
    repeats_soon |= trace->quick_repeats > 0;
    if (trace->ended && !trace->quick_repeats && trace->end_serial <= self->state->settled)
      forget_trace(trace);
  }
  unsigned pause = link_work(self->link);
  return repeats_soon && pause > QUICK_REPEAT_MS ? QUICK_REPEAT_MS : pause;
}

struct sender *sender_open(const struct endpoint *endpoint, const uint8_t *key, struct sink *sink,
                           bool flight) {
  struct sender *self = must_have(calloc(1, sizeof *self));
  self->link = link_open(endpoint, key, on_connect, self);
  self->state = link_state(self->link);
  self->sink = sink;
  self->flight = flight;
  self->url = endpoint->url;
  self->is_udp = endpoint->is_udp;
  self->opened_ms = now_ms();
  link_work(self->link);
  return self;
}

static void send_the_rest(struct sender *self) {
  const uint64_t began = now_ms();
  bool has_dropped = false;
  for (;;) {
    sender_work(self);
    uint64_t now = now_ms();
    uint64_t progress = self->state->progress_ms > began ? self->state->progress_ms : began;
    if ((!self->state->queued && LIST_EMPTY(&self->traces)) || now >= progress + CLOSE_STALL_MS ||
        now >= began + CLOSE_MS)
      return;
    if (!has_dropped && now >= began + CLOSE_DROP_MS) {
      link_drop(self->link, false);
      has_dropped = true;
    }
    link_wait(self->link);
  }
}

void sender_close(struct sender *self) {
  struct sent_trace *trace, *next;
  LIST_FOREACH(trace, &self->traces, place)
  end_trace(self, trace);
  send_the_rest(self);
  link_drop(self->link, true);
  uint64_t lost = self->dropped + self->state->lost_packets;
  if (lost)
    complain("%s: %" PRIu64 " of %" PRIu64 " packets lost: %s", self->url, lost, self->packets,
             self->state->trouble ? self->state->trouble
             : self->is_udp
                 ? "they came faster than the URL's ?rate=; raise it, or try --compress zstd"
                 : "the receiver or the network is too slow; try --compress zstd");
  else
    complain("%s: %" PRIu64 " packets sent", self->url, self->packets);
  for (trace = LIST_FIRST(&self->traces); trace; trace = next) {
    next = LIST_NEXT(trace, place);
    forget_trace(trace);
  }
  link_close(self->link);
  free(self);
}
