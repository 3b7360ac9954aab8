/* Verifies, decrypts and decompresses a packet. */
#pragma once

#include "libctfread/model/model.h"

enum { PLAIN_SPARE = 16 };

struct plain_packet {
  /* To be freed. The events start at the packet's `events_at`, and PLAIN_SPARE zeros follow them.
   * NULL where the packet is only checksummed, so that its own bytes serve. */
  uint8_t *bytes;
  uint64_t content_bits;
};

/* Whether packets with this context (which may be NULL) name a scheme. */
bool context_is_coded(const struct ctfread_type *context);

/* NULL, or why the checksum or cipher that such a context (which may be NULL) declares cannot be
 * undone on this machine. */
const char *why_not_decodable(const struct ctfread_type *context);

static inline bool packet_is_coded(const struct packet *packet) {
  return context_is_coded(packet->stream->packet_context);
}

/* `bytes` is the packet as stored, through its `content_bits`. `key` is the content of a key file,
 * or NULL. `cache` is for expand(). Returns NULL, or why the packet cannot be read. */
const char *packet_unpack(void **cache, const void *key, size_t key_size,
                          const struct packet *packet, const uint8_t *bytes,
                          struct plain_packet *plain);
