/* Joins the drain to the packer and the sender. */
#include "tools/control/sink.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/net/sender.h"
#include "tools/net/wire.h"
#include "tools/util/message.h"

enum {
  STREAM_NAME_MAX = 16,
  COMPRESSION_SLACK = 16, /* For events that do not shrink. A worse packet takes two datagrams. */
  NOTHING_DUE_MS = 60000,
};

struct packing_sink {
  struct sink sink;
  struct packer *packer;
  struct sender *sender;
  struct packet_field fields[CODEC_FIELDS + 1];
};

static struct packing_sink *self_of(struct sink *sink) {
  return (struct packing_sink *)sink;
}

static int pack_packet(struct sink *sink, const struct packet_head *head, unsigned context,
                       const void *events, size_t size, struct text *out) {
  static const uint8_t empty_tail[UINT8_MAX];
  struct packing_sink *self = self_of(sink);
  struct packed packed = pack_begin(self->packer, events, 8 * (uint64_t)size);
  size_t start = out->length;
  text_add_bytes(out, head, sizeof *head);
  text_add_bytes(out, empty_tail, packer_tail(self->packer)->total);
  if (size && packer_hides_events(self->packer))
    packed_event_start(out, head->stream_id, context, head->timestamp_begin, packed.size);
  text_add_bytes(out, packed.data, packed.size);
  if (out->failed)
    return -ENOMEM;
  struct packet_head sized = *head;
  sized.content_size = sized.packet_size = 8 * (uint64_t)(out->length - start);
  uint8_t *packet = memcpy(out->bytes + start, &sized, sizeof sized);
  return pack_seal(self->packer, &packed, packet, sizeof sized, out->length - start) ? 0 : -ENOTSUP;
}

static int send_file(struct sink *sink, const struct sink_trace *trace, const char *file,
                     const void *bytes, size_t size) {
  sender_take(self_of(sink)->sender, trace->uuid, trace->folder, file, bytes, size);
  return 0;
}

static struct sink *sink_new(struct packer *packer) {
  struct packing_sink *self = must_have(calloc(1, sizeof *self));
  const struct tail *tail = packer_tail(packer);
  for (int i = 0, count = 0; i < CODEC_FIELDS; i++)
    if (tail->size[i])
      self->fields[count++] =
          (struct packet_field){codec_field_names[i], tail->size[i], tail->is_bytes[i]};
  self->packer = packer;
  self->sink = (struct sink){self->fields, packer_hides_events(packer), false,
                             packer ? pack_packet : NULL, NULL};
  return &self->sink;
}

static void open_sender(struct packing_sink *self, const char *url, const char *key_file,
                        struct settings *settings) {
  uint8_t key[KEY_SIZE];
  if (key_file)
    key_load(key_file, key);
  struct endpoint endpoint = endpoint_parse(url, false);
  if (endpoint.is_udp)
    settings->packet_limit =
        endpoint.datagram - frame_overhead(STREAM_NAME_MAX, key_file) - sizeof(struct packet_head) -
        packer_tail(self->packer)->total -
        (packer_hides_events(self->packer) ? PACKED_EVENT_START_MAX + COMPRESSION_SLACK : 0);
  self->sink.send = send_file;
  self->sender = sender_open(&endpoint, key_file ? key : NULL, &self->sink, settings->flight);
  explicit_bzero(key, sizeof key);
}

struct sink *sink_open(const struct packing_flags *flags, const char *url,
                       struct settings *settings) {
  struct packer *packer = packer_open(flags);
  struct sink *sink = packer || url ? sink_new(packer) : NULL;
  settings->packing = packer_code(packer);
  if (url)
    open_sender(self_of(sink), url, flags->key_file, settings);
  return sink;
}

struct sink *sink_reopen(uint32_t packing, const char *key_file) {
  struct packer *packer = packer_reopen(packing, key_file);
  return packer ? sink_new(packer) : NULL;
}

unsigned sink_work(struct sink *sink) {
  return sink && self_of(sink)->sender ? sender_work(self_of(sink)->sender) : NOTHING_DUE_MS;
}

void sink_close(struct sink *sink) {
  struct packing_sink *self = self_of(sink);
  if (self && self->sender)
    sender_close(self->sender);
  if (self)
    packer_close(self->packer);
  free(self);
}
