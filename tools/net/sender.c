/* Follows each trace's messages until they are settled. It holds what a receiver needs to make
 * sense of a trace: its metadata, the first and last packet of each stream, between which any
 * absent packet shows as a gap, and the tally of the events that were dropped. */
#include "tools/net/sender.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "common/base/text.h"
#include "common/format/files.h"
#include "common/format/usage.h"
#include "libctftrace/ring/layout.h"
#include "tools/net/keeper.h"
#include "tools/net/link.h"
#include "tools/util/amounts.h"
#include "tools/util/message.h"
#include "tools/util/now.h"

enum {
  QUICK_REPEATS = 4, /* Over UDP, after each change... */
  QUICK_REPEAT_MS = 50,
  SLOW_REPEAT_MS = 1000, /* ...and then while packets flow. */
  STATE_REPEATS = 2,
  CLOSE_STALL_MS = 2000, /* At the end: how long to wait for any progress, */
  CLOSE_DROP_MS = 6000,  /* for the packets, */
  CLOSE_MS = 10000,      /* and for everything. */
};

struct sent_stream {
  struct frame first, last; /* They own their data. */
  struct packet_head newest;
  uint64_t queued_events, delivered_events;
  uint64_t delivered_discards; /* The highest `events_discarded` that the receiver has. */
};

enum stage {
  STAGE_OPEN,
  STAGE_COMPLETE, /* The drain is done with it. Its end waits until each packet is settled. */
  STAGE_ENDED,
};

struct sent_trace {
  LIST_ENTRY(sent_trace) place;
  struct frame metadata; /* It owns its data. */
  bool metadata_is_queued, has_news;
  enum stage stage;
  uint64_t messages, unsettled, settled_number;
  unsigned quick_repeats;
  uint64_t repeated_ms;
  struct dict streams; /* By name. */
  struct kept_trace kept;
  struct losses dropped;             /* With the time range of the whole trace. */
  uint64_t queued_drops, told_drops; /* The counts of its last tally, and the last delivered one. */
  uint64_t delivered_packets, delivered_events, missing_events;
  uint64_t taken_events; /* But for those that are kept. */
  bool is_snapshot;
};

struct sender {
  pthread_mutex_t lock;
  const struct sender_options *options;
  struct link *link;
  const struct link_state *state;
  struct keeper keeper;
  bool is_udp;
  LIST_HEAD(, sent_trace) traces; /* The one that was used last comes first. */
  uint64_t sent_events, kept_events, lost_events;
  uint64_t inherited_losses; /* Of a handover, until a trace counts them. */
};

static struct frame message_of(enum frame_kind kind, uint64_t number, const char *name,
                               const void *bytes, size_t size) {
  struct frame frame = {.kind = kind, .number = number, .data = bytes, .size = size};
  /* The end of a long name tells more than its start: it has the pid. */
  size_t length = strlen(name);
  snprintf(frame.name, sizeof frame.name, "%s",
           name + (length > FRAME_NAME_MAX ? length - FRAME_NAME_MAX : 0));
  return frame;
}

static struct frame new_message(struct sent_trace *trace, enum frame_kind kind, const char *name,
                                const void *bytes, size_t size) {
  struct frame frame = message_of(kind, ++trace->messages, name, bytes, size);
  frame.generation = trace->metadata.generation;
  memcpy(frame.uuid, trace->metadata.uuid, sizeof frame.uuid);
  return frame;
}

/* A snapshot leaves nothing to count, as its events stay in the rings. */
static void update_handover(const struct sender *self, const struct sent_trace *trace) {
  struct handover *handover = self->options->handover;
  if (trace->is_snapshot)
    return;
  memcpy(handover->uuid, trace->metadata.uuid, sizeof handover->uuid);
  handover->owed = trace->taken_events - trace->dropped.events;
  handover->unconfirmed = trace->taken_events - trace->delivered_events - trace->told_drops;
  handover->dropped = trace->dropped;
}

/* A standby starts a trace of its own. The receiver can tell how much the old one lacks. */
static void settle_handover(struct sender *self, const struct handover *handover) {
  uint8_t bytes[TALLY_MAX];
  size_t size = tally_write(handover->uuid, self->options->packer, handover->dropped, bytes);
  struct frame tally = message_of(FRAME_TALLY, 0, "", bytes, size);
  memcpy(tally.uuid, handover->uuid, sizeof tally.uuid);
  tally.events_before = handover->owed;
  self->inherited_losses = handover->unconfirmed;
  link_add(self->link, &tally, LINK_VITAL, NULL);
}

static struct sent_trace *find_trace(struct sender *self, const struct sink_trace *source) {
  const uint8_t *uuid = source->uuid;
  struct sent_trace *trace;
  LIST_FOREACH(trace, &self->traces, place)
  if (memcmp(trace->metadata.uuid, uuid, sizeof trace->metadata.uuid) == 0)
    break;
  if (trace) {
    LIST_REMOVE(trace, place);
  } else {
    trace = must_have(calloc(1, sizeof *trace));
    memcpy(trace->metadata.uuid, uuid, sizeof trace->metadata.uuid);
    kept_trace_init(&trace->kept, &trace->metadata);
    trace->is_snapshot = source->is_snapshot;
  }
  LIST_INSERT_HEAD(&self->traces, trace, place);
  return trace;
}

/* Its local trace counts the losses of which the receiver has not heard, and does not pass for
 * whole where the receiver has a part. */
static void finish_trace(struct sender *self, struct sent_trace *trace) {
  struct losses untold = trace->dropped;
  untold.events += self->inherited_losses - trace->told_drops;
  untold.packets_elsewhere = trace->delivered_packets;
  self->inherited_losses = 0;
  DICT_EACH(struct sent_stream, stream, trace->streams) {
    untold.events += stream->newest.events_discarded - stream->delivered_discards;
    free((void *)stream->first.data);
    free((void *)stream->last.data);
  }
  keeper_end(&self->keeper, &trace->kept, untold);
  self->sent_events += trace->delivered_events - trace->missing_events;
  self->lost_events += trace->dropped.events + trace->missing_events;
  dict_free(&trace->streams);
  LIST_REMOVE(trace, place);
  free((void *)trace->metadata.data);
  free(trace);
}

/* What becomes of messages */

static void keep_or_drop(struct sender *self, struct sent_trace *trace,
                         const struct frame *packet) {
  struct packet_head head;
  memcpy(&head, packet->data, sizeof head);
  uint64_t events = head.stream_id == STATE_STREAM ? 0 : head.event_count;
  if (head.event_count && keeper_take(&self->keeper, &trace->kept, packet)) {
    self->kept_events += events;
    trace->taken_events -= events;
  } else {
    trace->dropped.events += events;
  }
}

static void on_settle(void *argument, void *owner, const struct frame *message, bool is_delivered) {
  struct sender *self = argument;
  struct sent_trace *trace = owner;
  struct packet_facts facts;
  if (!trace && message->kind == FRAME_TALLY && is_delivered)
    self->inherited_losses = 0;
  if (!trace)
    return;
  trace->unsettled--;
  trace->settled_number = message->number;
  if (message->kind == FRAME_METADATA) {
    trace->metadata_is_queued &= is_delivered;
  } else if (!is_delivered) {
    if (message->kind == FRAME_PACKET)
      keep_or_drop(self, trace, message);
  } else if (packet_facts(message->data, message->size, message->uuid, &facts)) {
    struct sent_stream *stream = dict_find(&trace->streams, message->name, strlen(message->name));
    if (message->kind == FRAME_PACKET) {
      stream->delivered_events += facts.events;
      stream->delivered_discards = facts.discarded;
      trace->delivered_events += facts.events;
      trace->delivered_packets += facts.events > 0;
    } else {
      trace->told_drops = facts.discarded;
    }
  }
  update_handover(self, trace);
}

static void on_missing(void *argument, uint64_t tag, uint64_t events) {
  struct sender *self = argument;
  struct sent_trace *trace;
  LIST_FOREACH(trace, &self->traces, place)
  if (reply_tag(trace->metadata.uuid) == tag)
    trace->missing_events = smaller(events, trace->delivered_events);
}

/* Queueing */

static bool queue(struct sender *self, struct sent_trace *trace, const struct frame *message,
                  enum urgency urgency) {
  bool is_queued = link_add(self->link, message, urgency, trace);
  trace->unsettled += is_queued && urgency <= LINK_VITAL;
  return is_queued;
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
    trace->metadata_is_queued = queue(self, trace, &trace->metadata, LINK_VITAL);
    want_repeats(self, trace);
  }
  return trace->metadata_is_queued;
}

static void queue_tally(struct sender *self, struct sent_trace *trace, enum urgency urgency) {
  uint8_t bytes[TALLY_MAX];
  size_t size = tally_write(trace->metadata.uuid, self->options->packer, trace->dropped, bytes);
  struct frame tally =
      new_message(trace, trace->stage == STAGE_ENDED ? FRAME_END : FRAME_TALLY, "", bytes, size);
  /* Over TCP the receiver lacks nothing that we do not know of. */
  if (self->is_udp && tally.kind == FRAME_END)
    tally.events_before = trace->delivered_events;
  queue(self, trace, &tally, urgency);
  trace->queued_drops = trace->dropped.events;
}

static void take_packet(struct sender *self, struct sent_trace *trace, const char *file,
                        const void *bytes, size_t size) {
  struct frame packet = new_message(trace, FRAME_PACKET, file, bytes, size);
  bool is_new;
  struct sent_stream *stream =
      dict_get(&trace->streams, packet.name, strlen(packet.name), sizeof *stream, &is_new);
  const struct packet_head *head = memcpy(&stream->newest, bytes, sizeof *head);
  bool is_state = head->stream_id == STATE_STREAM;
  packet.events_before = stream->queued_events;
  if (is_new) {
    packet.flags = FRAME_FIRST;
    frame_keep(&stream->first, &packet);
    want_repeats(self, trace);
  }
  /* Descriptors, holdings and usage come without end, and only serve the events of their own time.
   */
  if (is_state && head->event_count && head->ring != RING_OF_DESCRIPTORS &&
      head->ring != RING_OF_HOLDINGS && head->ring != RING_OF_USAGE)
    state_log_add(&trace->kept.state, &packet,
                  trace->unsettled ? trace->settled_number + 1 : packet.number, now_ms());
  losses_widen(&trace->dropped, head->timestamp_begin, head->timestamp_end);
  trace->has_news = true;
  trace->taken_events += is_state ? 0 : head->event_count;
  /* Without its state, the stacks of all later events would be lost too. */
  if (!queue_metadata(self, trace) ||
      !queue(self, trace, &packet, is_new || is_state ? LINK_VITAL : LINK_PLAIN))
    keep_or_drop(self, trace, &packet);
  else if (!is_state)
    stream->queued_events += head->event_count;
  else if (self->is_udp && !is_new)
    for (int i = 0; i < STATE_REPEATS; i++)
      queue(self, trace, &packet, LINK_REPEAT);
  update_handover(self, trace);
}

/* One more packet, an empty one, shows the gap that absent ones leave at the very end. */
static void end_stream(struct sender *self, struct sent_trace *trace, struct sent_stream *stream) {
  struct packet_head head = stream->newest;
  head.timestamp_begin = head.timestamp_end;
  head.packet_seq_num++;
  head.ring_events_before += head.event_count;
  head.event_count = 0;
  struct text bytes = {0};
  if (!drained_pack(self->keeper.repacking.from, &head, 0, "", 0, &bytes)) {
    struct frame last =
        new_message(trace, FRAME_PACKET, stream->first.name, bytes.bytes, bytes.length);
    last.flags = FRAME_LAST;
    last.generation = stream->first.generation;
    last.events_before = stream->delivered_events;
    frame_keep(&stream->last, &last);
    queue(self, trace, &last, LINK_VITAL);
  }
  text_free(&bytes);
}

static void end_trace(struct sender *self, struct sent_trace *trace) {
  trace->stage = STAGE_ENDED;
  if (!queue_metadata(self, trace))
    return;
  DICT_EACH(struct sent_stream, stream, trace->streams)
    end_stream(self, trace, stream);
  queue_tally(self, trace, LINK_VITAL);
  want_repeats(self, trace);
}

static void take_metadata(struct sent_trace *trace, const char *folder, const void *bytes,
                          size_t size) {
  const char *slash = strrchr(folder, '/');
  struct frame metadata =
      new_message(trace, FRAME_METADATA, slash ? slash + 1 : folder, bytes, size);
  metadata.generation++;
  frame_keep(&trace->metadata, &metadata);
  trace->metadata_is_queued = false;
}

static void queue_clock(struct sender *self, enum urgency urgency) {
  if (self->keeper.clock.data && self->state->connected)
    link_add(self->link, &self->keeper.clock, urgency, NULL);
}

static void take_clock(struct sender *self, const char *file, const void *bytes, size_t size) {
  if (size == self->keeper.clock.size && memcmp(bytes, self->keeper.clock.data, size) == 0)
    return;
  struct frame clock = message_of(FRAME_CLOCK, 0, file, bytes, size);
  random_fill(&clock.number, sizeof clock.number); /* It has no UUID to tell it from another's. */
  keeper_set_clock(&self->keeper, &clock);
  queue_clock(self, LINK_VITAL);
}

void sender_take(struct sender *self, const struct sink_trace *trace, const char *file,
                 const void *bytes, size_t size) {
  pthread_mutex_lock(&self->lock);
  if (!file)
    find_trace(self, trace)->stage = STAGE_COMPLETE;
  else if (starts_with(file, CLOCK_FILE_PREFIX))
    take_clock(self, file, bytes, size);
  else if (strcmp(file, METADATA_FILE) == 0)
    take_metadata(find_trace(self, trace), trace->folder, bytes, size);
  else
    take_packet(self, find_trace(self, trace), file, bytes, size);
  link_work(self->link);
  pthread_mutex_unlock(&self->lock);
}

/* The receiver may be a new one, which has none of the metadata. */
static void on_connect(void *argument) {
  struct sender *self = argument;
  struct sent_trace *trace;
  queue_clock(self, LINK_AHEAD);
  LIST_FOREACH(trace, &self->traces, place)
  if (trace->settled_number)
    queue(self, trace, &trace->metadata, LINK_AHEAD);
}

static void repeat(struct sender *self, struct sent_trace *trace) {
  bool has_ended = trace->stage == STAGE_ENDED;
  DICT_EACH(struct sent_stream, stream, trace->streams) {
    queue(self, trace, &stream->first, LINK_AHEAD);
    if (stream->last.data)
      queue(self, trace, &stream->last, LINK_REPEAT);
  }
  queue_tally(self, trace, has_ended ? LINK_VITAL : LINK_AHEAD);
  queue_clock(self, LINK_AHEAD);
  queue(self, trace, &trace->metadata, LINK_AHEAD);
  trace->quick_repeats -= trace->quick_repeats > 0;
  trace->has_news = false;
  trace->repeated_ms = now_ms();
}

static void advance(struct sender *self, struct sent_trace *trace) {
  if (trace->stage == STAGE_COMPLETE && !trace->unsettled)
    end_trace(self, trace);
  unsigned pause = trace->quick_repeats ? QUICK_REPEAT_MS : SLOW_REPEAT_MS;
  if (self->state->connected && now_ms() >= trace->repeated_ms + pause) {
    if (self->is_udp && (trace->quick_repeats || trace->has_news)) {
      repeat(self, trace);
    } else if (trace->dropped.events > trace->queued_drops) {
      queue_tally(self, trace, LINK_VITAL);
      trace->repeated_ms = now_ms();
    }
  }
}

unsigned sender_work(struct sender *self) {
  pthread_mutex_lock(&self->lock);
  bool is_due_soon = false;
  for (struct sent_trace *next, *trace = LIST_FIRST(&self->traces); trace; trace = next) {
    next = LIST_NEXT(trace, place);
    advance(self, trace);
    bool repeats = trace->quick_repeats && self->state->connected;
    is_due_soon |= repeats || (trace->stage != STAGE_OPEN && self->state->connected);
    if (trace->stage == STAGE_ENDED && !trace->unsettled && !repeats)
      finish_trace(self, trace);
  }
  unsigned pause = link_work(self->link);
  pthread_mutex_unlock(&self->lock);
  return is_due_soon && pause > QUICK_REPEAT_MS ? QUICK_REPEAT_MS : pause;
}

struct sender *sender_open(const struct sender_options *options) {
  struct sender *self = must_have(calloc(1, sizeof *self));
  const char *key_file = options->key_file;
  uint8_t key[KEY_SIZE];
  if (key_file)
    key_load(key_file, key);
  pthread_mutex_init(&self->lock, NULL);
  self->options = options;
  self->is_udp = options->endpoint.is_udp;
  self->keeper =
      (struct keeper){.settings = options->settings,
                      .program = options->program,
                      .repacking = {packer_copy(options->packer),
                                    key_file ? packer_encrypting(options->packer, key_file)
                                             : packer_copy(options->packer),
                                    options->settings->context}};
  self->link = link_open(&options->endpoint, key_file ? key : NULL,
                         (struct link_calls){self, on_connect, on_settle, on_missing});
  self->state = link_state(self->link);
  if (options->handover->unconfirmed)
    settle_handover(self, options->handover);
  explicit_bzero(key, sizeof key);
  return self;
}

void sender_check_key(struct sender *self) {
  const char *url = self->options->endpoint.url;
  if (link_greet(self->link) == REFUSED_KEY)
    die(EXIT_FAILED, "%s: %s", url, refusal_texts[REFUSED_KEY]);
  if (self->state->trouble)
    warning("%s: %s; trying again", url, self->state->trouble);
}

static void send_the_rest(struct sender *self) {
  const uint64_t began = now_ms();
  bool has_dropped = false;
  for (;;) {
    sender_work(self);
    uint64_t now = now_ms();
    if ((!self->state->queued && LIST_EMPTY(&self->traces)) ||
        now >= larger(self->state->progress_ms, began) + CLOSE_STALL_MS || now >= began + CLOSE_MS)
      return;
    if (!has_dropped && now >= began + CLOSE_DROP_MS) {
      link_drop(self->link, false);
      has_dropped = true;
    }
    link_wait(self->link);
  }
}

static void print_totals(const struct sender *self) {
  const char *url = self->options->endpoint.url;
  struct text kept = {0};
  text_add(&kept, as_count(self->kept_events, "event", "s").text);
  text_add(&kept, " kept");
  if (self->keeper.has_trace)
    text_format(&kept, " in %s", self->options->settings->output);
  if (self->keeper.has_trace || self->lost_events)
    complain("%s: %s sent, %s, %s lost: %s", url, as_count(self->sent_events, "event", "s").text,
             kept.bytes, as_count(self->lost_events, "event", "s").text,
             self->state->trouble ? self->state->trouble
             : self->is_udp
                 ? "the URL's ?rate= is too low for the program, or too high for the network"
                 : "the receiver or the network is too slow; try --compress zstd");
  else if (!self->options->quiet)
    complain("%s: %s sent", url, as_count(self->sent_events, "event", "s").text);
  text_free(&kept);
}

void sender_close(struct sender *self) {
  struct sent_trace *trace, *next;
  LIST_FOREACH(trace, &self->traces, place)
  trace->stage = larger(trace->stage, STAGE_COMPLETE);
  send_the_rest(self);
  link_drop(self->link, true);
  for (trace = LIST_FIRST(&self->traces); trace; trace = next) {
    next = LIST_NEXT(trace, place);
    finish_trace(self, trace);
  }
  print_totals(self);
  link_close(self->link);
  keeper_close(&self->keeper);
  pthread_mutex_destroy(&self->lock);
  free(self);
}
