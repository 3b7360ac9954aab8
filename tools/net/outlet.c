/* Joins the drain to the packer and the sender. */
#include "tools/net/outlet.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "libctftrace/ctf/metadata.h"
#include "tools/net/sender.h"
#include "tools/net/wire.h"
#include "tools/util/message.h"

enum {
  PACKED_ID = 65535, /* The drain leaves both free. */
  PACKED_STATE_ID = 255,
  WRAPPER_MAX = 64,
  STREAM_NAME_MAX = 16,
  COMPRESSION_SLACK = 16, /* For events that do not shrink. A worse packet takes two datagrams. */
  NOTHING_DUE_MS = 60000,
};

struct packing_outlet {
  struct outlet outlet;
  struct packer *packer;
  struct sender *sender;
  size_t event_context_size;
};

static struct packing_outlet *self_of(struct outlet *outlet) {
  return (struct packing_outlet *)outlet;
}

static void declare_tail(const struct tail *tail, struct text *out) {
  for (int i = 0; i < CODEC_FIELDS; i++)
    if (tail->size[i] && tail->is_bytes[i])
      text_format(out, "\tuint8_t %s[%u];\n", codec_field_names[i], tail->size[i]);
    else if (tail->size[i])
      text_format(out, "\tinteger { size = %u; align = 8; byte_order = le; } %s;\n",
                  8 * tail->size[i], codec_field_names[i]);
}

static void declare_packed_events(const char *tsdl, struct text *out) {
  static const char start[] = "\nstream {\n\tid = ";
  for (const char *at = tsdl; (at = strstr(at, start)); at++) {
    unsigned stream = strtoul(at + strlen(start), NULL, 10);
    text_format(out,
                "\nevent {\n\tname = \"" PACKED_EVENT_NAME "\";\n\tid = %u;\n\tstream_id = %u;\n"
                "\tfields := struct { uint32_t _size; uint8_t _data[_size]; };\n};\n",
                stream == STATE_STREAM ? PACKED_STATE_ID : PACKED_ID, stream);
  }
}

/* All streams but `state` have the same context, of 32-bit numbers and addresses. */
static size_t event_context_size(const char *tsdl) {
  const char *at = strstr(tsdl, "\n\tevent.context := struct {");
  size_t size = 0;
  while (at && (at = strchr(at + 1, '\n')) && strncmp(at, "\n\t\t", 3) == 0)
    size += strncmp(at + 3, "address_t", 9) == 0 ? 8 : 4;
  return size;
}

static int pack_metadata(struct outlet *outlet, const char *tsdl, struct text *out) {
  struct packing_outlet *self = self_of(outlet);
  const char *context = strstr(tsdl, "\nstruct packet_context {\n");
  const char *end = context ? strstr(context, "\n};") : NULL;
  if (!end)
    return -EINVAL;
  text_add_bytes(out, tsdl, end + 1 - tsdl);
  declare_tail(packer_tail(self->packer), out);
  text_add(out, end + 1);
  if (packer_hides_events(self->packer))
    declare_packed_events(end, out);
  size_t size = event_context_size(end);
  if (size) /* A trace may have no stream but `state` so far. */
    self->event_context_size = size;
  return 0;
}

/* The header, context and length of the event whose payload is the packed data. */
static void add_wrapper(const struct packing_outlet *self, const struct packet_head *head,
                        uint32_t size, struct text *out) {
  static const uint8_t zeros[WRAPPER_MAX];
  bool is_state = head->stream_id == STATE_STREAM,
       is_large = head->stream_id & stream_class_id(0, true);
  if (is_state)
    text_add_bytes(out, &(uint8_t){PACKED_STATE_ID}, 1);
  else if (is_large)
    text_add_bytes(out, &(uint16_t){UINT16_MAX}, 2);
  else
    text_add_bytes(out, &(uint8_t){__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0x1f : 0xf8}, 1);
  text_add_bytes(out, &(uint32_t){PACKED_ID}, is_state ? 0 : 4);
  text_add_bytes(out, &head->timestamp_begin, 8);
  text_add_bytes(out, zeros, is_state ? 0 : self->event_context_size);
  text_add_bytes(out, &size, sizeof size);
}

static int pack_packet(struct outlet *outlet, const struct packet_head *head, const void *events,
                       size_t size, struct text *out) {
  static const uint8_t empty_tail[UINT8_MAX];
  struct packing_outlet *self = self_of(outlet);
  struct packed packed = pack_begin(self->packer, events, 8 * (uint64_t)size);
  size_t start = out->length;
  text_add_bytes(out, head, sizeof *head);
  text_add_bytes(out, empty_tail, packer_tail(self->packer)->total);
  if (size && packer_hides_events(self->packer))
    add_wrapper(self, head, packed.size, out);
  text_add_bytes(out, packed.data, packed.size);
  if (out->failed)
    return -ENOMEM;
  struct packet_head sized = *head;
  sized.content_size = sized.packet_size = 8 * (uint64_t)(out->length - start);
  uint8_t *packet = memcpy(out->bytes + start, &sized, sizeof sized);
  return pack_seal(self->packer, &packed, packet, sizeof sized, out->length - start) ? 0 : -ENOTSUP;
}

static int send_file(struct outlet *outlet, const uint8_t uuid[16], const char *folder,
                     const char *file, const void *bytes, size_t size) {
  sender_take(self_of(outlet)->sender, uuid, folder, file, bytes, size);
  return 0;
}

static struct outlet *outlet_new(struct packer *packer) {
  struct packing_outlet *self = must_have(calloc(1, sizeof *self));
  if (packer) {
    self->packer = packer;
    self->outlet.pack_metadata = pack_metadata;
    self->outlet.pack_packet = pack_packet;
  }
  return &self->outlet;
}

static void open_sender(struct packing_outlet *self, const char *url, const char *key_file,
                        struct settings *settings) {
  uint8_t key[KEY_SIZE];
  if (key_file)
    key_load(key_file, key);
  struct endpoint endpoint = endpoint_parse(url, false);
  if (endpoint.is_udp)
    settings->packet_limit =
        endpoint.datagram - frame_overhead(STREAM_NAME_MAX, key_file) - sizeof(struct packet_head) -
        packer_tail(self->packer)->total -
        (packer_hides_events(self->packer) ? WRAPPER_MAX + COMPRESSION_SLACK : 0);
  self->outlet.send = send_file;
  self->sender = sender_open(&endpoint, key_file ? key : NULL, &self->outlet, settings->flight);
  explicit_bzero(key, sizeof key);
}

struct outlet *outlet_open(const struct packing_flags *flags, const char *url,
                           struct settings *settings) {
  struct packer *packer = packer_open(flags);
  struct outlet *outlet = packer || url ? outlet_new(packer) : NULL;
  settings->packing = packer_code(packer);
  if (url)
    open_sender(self_of(outlet), url, flags->key_file, settings);
  return outlet;
}

struct outlet *outlet_reopen(uint32_t packing, const char *key_file) {
  struct packer *packer = packer_reopen(packing, key_file);
  return packer ? outlet_new(packer) : NULL;
}

unsigned outlet_work(struct outlet *outlet) {
  return outlet && self_of(outlet)->sender ? sender_work(self_of(outlet)->sender) : NOTHING_DUE_MS;
}

void outlet_close(struct outlet *outlet) {
  struct packing_outlet *self = self_of(outlet);
  if (self && self->sender)
    sender_close(self->sender);
  if (self)
    packer_close(self->packer);
  free(self);
}
