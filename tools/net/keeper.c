/* Makes the local traces of a sender when they are first needed; see keeper.h. */
#include "tools/net/keeper.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/log.h"
#include "common/format/rewritten.h"
#include "libctftrace/session/output.h"
#include "tools/util/message.h"

/* Packets that overflow the queue are kept before the older ones in it. So a stream that is sent
 * may be split into several here, each with its packets in order. */
enum { MOST_SPLITS = 16 };

struct kept_stream {
  struct stream_end end;
  uint64_t next_source; /* The sequence number, as sent, after that of its last packet. */
};

size_t tally_write(const uint8_t uuid[16], const struct packer *packer, struct losses losses,
                   uint8_t out[TALLY_MAX]) {
  size_t size = sizeof(struct packet_head) + packer_tail(packer)->total;
  struct packet_head head = {.magic = CTF_MAGIC,
                             .stream_id = STATE_STREAM,
                             .stream_instance_id = LOSS_STREAM_INSTANCE,
                             .timestamp_begin = losses.begin,
                             .timestamp_end = losses.end,
                             .content_size = 8 * size,
                             .packet_size = 8 * size,
                             .events_discarded = losses.events};
  memcpy(head.uuid, uuid, sizeof head.uuid);
  memcpy(memset(out, 0, size), &head, sizeof head);
  return size;
}

void kept_trace_init(struct kept_trace *trace, const struct frame *metadata) {
  *trace = (struct kept_trace){.metadata = metadata};
  state_log_init(&trace->state);
}

void keeper_set_clock(struct keeper *self, const struct frame *clock) {
  frame_keep(&self->clock, clock);
  if (self->store)
    store_clock(self->store, clock);
}

static bool open_store(struct keeper *self) {
  if (self->has_tried)
    return self->store;
  self->has_tried = true;
  struct settings *settings = self->settings;
  int error = output_prepare(settings, self->program);
  if (error)
    complain("%s: cannot keep what is not delivered there: %s; name another directory with -o",
             settings->output, error_text(error));
  else
    self->store =
        store_open(settings->output, settings->max_size ? settings->max_size : UINT64_MAX);
  if (self->store && self->clock.data)
    store_clock(self->store, &self->clock);
  return self->store;
}

/* Starts the trace, or brings its metadata up to date for a packet of this stream class. */
static bool describe(struct keeper *self, struct kept_trace *trace, uint32_t stream_id) {
  uint32_t streams = trace->streams | 1U << stream_id;
  if (trace->generation == trace->metadata->generation && streams == trace->streams)
    return true;
  struct frame metadata = *trace->metadata;
  metadata.uuid[15] ^= 0xff;
  text_cut(&self->bytes, 0);
  if (!metadata.generation || !open_store(self))
    return false;
  if (!drained_redescribe(&self->repacking, metadata.uuid, streams, metadata.data, metadata.size,
                          &self->bytes))
    return false;
  metadata.data = (const uint8_t *)self->bytes.bytes;
  metadata.size = self->bytes.length;
  metadata.generation = trace->stored ? trace->stored->generation + 1 : 1;
  if (!store_metadata(self->store, &metadata))
    return false;
  trace->stored = store_find(self->store, metadata.uuid);
  trace->generation = trace->metadata->generation;
  trace->streams = streams;
  self->has_trace = true;
  return true;
}

/* Appends what `bytes` holds. */
static bool append(struct keeper *self, struct kept_trace *trace, struct kept_stream *stream) {
  struct packet_facts facts;
  const uint8_t *bytes = (const uint8_t *)self->bytes.bytes;
  if (!packet_facts(bytes, self->bytes.length, trace->stored->uuid, &facts) ||
      !store_packet(self->store, trace->stored, dict_key(stream), bytes, &facts,
                    facts.sequence ? PLACE_MIDDLE : PLACE_FIRST))
    return false;
  stream_end_pass(&stream->end, &facts);
  return true;
}

/* Finds the first stream that the packet can follow in, and gives its head that stream's identity.
 */
static struct kept_stream *choose_stream(struct kept_trace *trace, const char *source,
                                         struct packet_head *head) {
  for (uint64_t number = 0; number < MOST_SPLITS; number++) {
    char name[FRAME_NAME_MAX + 16];
    int length = number ? snprintf(name, sizeof name, "%s_late%d", source, (int)number)
                        : snprintf(name, sizeof name, "%s", source);
    struct kept_stream *stream = dict_get(&trace->files, name, length, sizeof *stream, NULL);
    if (head->packet_seq_num < stream->next_source || head->timestamp_begin < stream->end.time)
      continue;
    stream->next_source = head->packet_seq_num + 1;
    memcpy(head->uuid, trace->stored->uuid, sizeof head->uuid);
    head->stream_instance_id += number << KEPT_SPLIT_SHIFT;
    head->packet_seq_num = stream->end.next_sequence;
    head->events_discarded = 0; /* The receiver's trace counts these, or else LOSS_FILE does. */
    return stream;
  }
  return NULL;
}

static bool write_packet(struct keeper *self, struct kept_trace *trace,
                         const struct frame *packet) {
  struct packet_head head;
  memcpy(&head, packet->data, sizeof head);
  struct kept_stream *stream =
      describe(self, trace, head.stream_id) ? choose_stream(trace, packet->name, &head) : NULL;
  text_cut(&self->bytes, 0);
  if (!stream || drained_repack(&self->repacking, &head, packet->data, packet->size, &self->bytes))
    return false;
  if (append(self, trace, stream))
    return true;
  stream->next_source--; /* The same packet may be offered again. */
  return false;
}

static bool write_state(struct keeper *self, struct kept_trace *trace) {
  for (const struct frame *packet; (packet = state_log_first(&trace->state));) {
    if (!write_packet(self, trace, packet))
      return false;
    state_log_pop(&trace->state);
  }
  return true;
}

bool keeper_take(struct keeper *self, struct kept_trace *trace, const struct frame *packet) {
  struct packet_head head;
  memcpy(&head, packet->data, sizeof head);
  if (!write_state(self, trace) ||
      (head.stream_id != STATE_STREAM && !write_packet(self, trace, packet)))
    return false;
  state_log_pin(&trace->state, head.process);
  return true;
}

void keeper_end(struct keeper *self, struct kept_trace *trace, struct losses losses) {
  if (trace->stored || losses.events) {
    bool is_whole = describe(self, trace, STATE_STREAM) && write_state(self, trace);
    if (trace->stored) {
      uint8_t tally[TALLY_MAX];
      size_t size = tally_write(trace->stored->uuid, self->repacking.to, losses, tally);
      trace->stored->ended =
          store_losses(self->store, trace->stored, tally, size, losses) && is_whole;
      store_finish(self->store, trace->stored);
    }
  }
  state_log_free(&trace->state);
  dict_free(&trace->files);
}

void keeper_close(struct keeper *self) {
  if (self->store)
    store_close(self->store);
  packer_close(self->repacking.from);
  packer_close(self->repacking.to);
  free((void *)self->clock.data);
  text_free(&self->bytes);
}
