/* Lays out a drain's packet around its packed data; see drained.h. */
#include "tools/pack/drained.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <uuid/uuid.h>

void drained_fields(const struct packer *packer, struct packet_field fields[CODEC_FIELDS + 1]) {
  const struct tail *tail = packer_tail(packer);
  for (int i = 0; i < CODEC_FIELDS; i++)
    if (tail->size[i])
      *fields++ = (struct packet_field){codec_field_names[i], tail->size[i], tail->is_bytes[i]};
  *fields = (struct packet_field){0};
}

static int add_packet(struct packer *packer, const struct packet_head *head, unsigned context,
                      const struct packed *packed, struct text *out) {
  static const uint8_t empty_tail[UINT8_MAX];
  size_t start = out->length;
  text_add_bytes(out, head, sizeof *head);
  text_add_bytes(out, empty_tail, packer_tail(packer)->total);
  if (packed->size && packer_hides_events(packer))
    packed_event_start(out, head->stream_id, context, head->timestamp_begin, packed->size);
  text_add_bytes(out, packed->data, packed->size);
  if (out->failed)
    return -ENOMEM;
  struct packet_head sized = *head;
  size_t size = out->length - start;
  sized.content_size = sized.packet_size = 8 * (uint64_t)size;
  uint8_t *packet = memcpy(out->bytes + start, &sized, sizeof sized);
  return !packer || pack_seal(packer, packed, packet, sizeof sized, size) ? 0 : -ENOTSUP;
}

int drained_pack(struct packer *packer, const struct packet_head *head, unsigned context,
                 const void *events, size_t size, struct text *out) {
  struct packed packed =
      packer ? pack_begin(packer, events, 8 * (uint64_t)size) : (struct packed){events, size, 0, 0};
  return add_packet(packer, head, context, &packed, out);
}

int drained_repack(const struct repacking *how, const struct packet_head *head, const void *packet,
                   size_t size, struct text *out) {
  uint8_t *copy = malloc(size);
  if (!copy)
    return -ENOMEM;
  struct packed packed;
  int error = pack_unseal(how->from, memcpy(copy, packet, size), sizeof *head, size, &packed)
                  ? add_packet(how->to, head, how->context, &packed, out)
                  : -ENOTSUP;
  free(copy);
  return error;
}

/* Replaces the first `old` in the text. */
static bool replace(struct text *text, const char *old, const char *new) {
  const char *at = text->bytes && old && new ? strstr(text->bytes, old) : NULL;
  if (!at)
    return false;
  struct text result = {0};
  text_add_bytes(&result, text->bytes, at - text->bytes);
  text_add(&result, new);
  text_add(&result, at + strlen(old));
  text_free(text);
  *text = result;
  return true;
}

/* A recording that has a key hides its identity, and so has the form of a tree. */
static struct text context_of(const struct packer *packer) {
  struct packet_field fields[CODEC_FIELDS + 1];
  struct text text = {0};
  drained_fields(packer, fields);
  metadata_packet_context(&text, (struct metadata_form){.is_tree = true}, fields);
  return text;
}

static bool declare_cipher(const struct repacking *how, uint32_t streams, struct text *tsdl) {
  struct text old = context_of(how->from), new = context_of(how->to);
  bool done = replace(tsdl, old.bytes, new.bytes);
  text_free(&old);
  text_free(&new);
  for (uint32_t id = 0; id <= STATE_STREAM && !packer_hides_events(how->from); id++)
    if (streams >> id & 1)
      metadata_packed_event(tsdl, id);
  return done;
}

bool drained_redescribe(const struct repacking *how, const uint8_t uuid[16], uint32_t streams,
                        const void *metadata, size_t size, struct text *out) {
  struct text tsdl = {0};
  struct metadata_packet_head head = {0};
  for (size_t at = 0; at < size; at += head.packet_size / 8) {
    memcpy(&head, (const char *)metadata + at, sizeof head);
    text_add_bytes(&tsdl, (const char *)metadata + at + sizeof head,
                   head.content_size / 8 - sizeof head);
  }
  char old[UUID_STR_LEN], new[UUID_STR_LEN];
  uuid_unparse_lower(head.uuid, old);
  uuid_unparse_lower(uuid, new);
  bool packs_alike = packer_code(how->from) == packer_code(how->to);
  bool done = replace(&tsdl, old, new) && (packs_alike || declare_cipher(how, streams, &tsdl)) &&
              !tsdl.failed;
  metadata_packetize(out, uuid, &tsdl);
  text_free(&tsdl);
  return done && !out->failed;
}
