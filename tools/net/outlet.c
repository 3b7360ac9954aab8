/* Joins the drain to the packer and the sender. */
#include "tools/net/outlet.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "libctftrace/ctf/metadata.h"
#include "tools/net/link.h"
#include "tools/net/sender.h"
#include "tools/pack/pack.h"
#include "tools/util/message.h"

enum {
  PACKED_ID = 65535, /* The drain leaves both free. */
  PACKED_STATE_ID = 255,
  WRAPPER_MAX = 64,
  STREAM_NAME_ROOM = 16,
  COMPRESSION_ROOM = 16, /* For events that do not shrink. A worse packet takes two datagrams. */
  NOTHING_DUE_MS = 60000,
};

struct packing_outlet {
  struct outlet outlet;
  struct packing packing;
  struct tail tail;
  struct packer *packer;
  struct sender *sender;
  size_t event_context_size;
};

/* What buffer files keep for `recover`, as `packing` in the settings. */
union kept_packing {
  uint32_t number;
  struct {
    unsigned compression : 4, encryption : 2, checksum : 2, level : 8;
    unsigned key_check : 16; /* So that a wrong key cannot finish a trace. */
  };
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
  declare_tail(&self->tail, out);
  text_add(out, end + 1);
  if (packing_hides_events(self->packing))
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
  text_add_bytes(out, empty_tail, self->tail.total);
  if (size && packing_hides_events(self->packing))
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

static int open_packer(struct packing packing, const char *key_file, struct packing_outlet *self) {
  if (!packing_is_on(packing))
    return EXIT_GOOD;
  self->packing = packing;
  self->tail = tail_layout(packing);
  self->outlet.pack_metadata = pack_metadata;
  self->outlet.pack_packet = pack_packet;
  return packer_open(packing, key_file, &self->packer);
}

static int open_sender(const struct outlet_flags *flags, struct settings *settings,
                       struct packing_outlet *self) {
  uint8_t key[KEY_SIZE];
  if (flags->key_file)
    key_load(flags->key_file, key);
  struct endpoint endpoint;
  int status = endpoint_parse(flags->send, false, &endpoint);
  if (status != EXIT_GOOD)
    return status;
  if (endpoint.is_udp)
    settings->packet_limit =
        endpoint.datagram - frame_overhead(STREAM_NAME_ROOM, flags->key_file) -
        sizeof(struct packet_head) - self->tail.total -
        (packing_hides_events(self->packing) ? WRAPPER_MAX + COMPRESSION_ROOM : 0);
  self->outlet.send = send_file;
  self->sender = sender_open(&endpoint, flags->key_file ? key : NULL, &self->outlet);
  explicit_bzero(key, sizeof key);
  return EXIT_GOOD;
}

/* Hands over an outlet that works and has a job; any other is freed. */
static int hand_over(struct packing_outlet *self, int status, struct outlet **outlet) {
  *outlet = &self->outlet;
  if (status != EXIT_GOOD || (!self->packer && !self->sender)) {
    outlet_close(*outlet);
    *outlet = NULL;
  }
  return status;
}

int outlet_open(const struct outlet_flags *flags, struct settings *settings,
                struct outlet **outlet) {
  struct packing_outlet *self = must_have(calloc(1, sizeof *self));
  struct packing packing;
  int status = packing_parse(flags->compress, flags->checksum, flags->encrypt, &packing);
  if (status == EXIT_GOOD)
    status = open_packer(packing, flags->key_file, self);
  if (status == EXIT_GOOD && flags->send)
    status = open_sender(flags, settings, self);
  if (status == EXIT_GOOD && self->packer)
    settings->packing = (union kept_packing){.compression = packing.compression,
                                             .encryption = packing.encryption,
                                             .checksum = packing.checksum,
                                             .level = packing.level,
                                             .key_check = packer_key_check(self->packer)}
                            .number;
  return hand_over(self, status, outlet);
}

int outlet_reopen(uint32_t packing, const char *key_file, struct outlet **outlet) {
  struct packing_outlet *self = must_have(calloc(1, sizeof *self));
  const union kept_packing kept = {packing};
  if (kept.encryption && !key_file) {
    complain("the recording is encrypted; give its key with --key-file");
    return hand_over(self, EXIT_USAGE, outlet);
  }
  int status =
      open_packer((struct packing){kept.compression, kept.encryption, kept.checksum, kept.level},
                  key_file, self);
  if (status == EXIT_GOOD && kept.encryption && kept.key_check != packer_key_check(self->packer)) {
    complain("%s: it is not the key that the recording is encrypted with", key_file);
    status = EXIT_FAILED;
  }
  return hand_over(self, status, outlet);
}

unsigned outlet_work(struct outlet *outlet) {
  return outlet && self_of(outlet)->sender ? sender_work(self_of(outlet)->sender) : NOTHING_DUE_MS;
}

int outlet_close(struct outlet *outlet) {
  struct packing_outlet *self = self_of(outlet);
  int status = self && self->sender ? sender_close(self->sender) : EXIT_GOOD;
  if (self && self->packer)
    packer_close(self->packer);
  free(self);
  return status;
}
