/* Packs the packets of a drain, and makes copies of them and of their metadata for another trace.
 * A packer may be NULL here. */
#pragma once

#include "libctftrace/ctf/metadata.h"
#include "libctftrace/ctf/packet.h"
#include "tools/pack/pack.h"

/* As `packet_fields` of struct sink. */
void drained_fields(const struct packer *packer, struct packet_field fields[CODEC_FIELDS + 1]);

/* As `pack_packet` of struct sink. */
int drained_pack(struct packer *packer, const struct packet_head *head, unsigned context,
                 const void *events, size_t size, struct text *out);

/* From one trace to another. `to` packs as `from` does, or also encrypts. */
struct repacking {
  struct packer *from, *to;
  unsigned context; /* That of the settings. */
};

/* Appends a packet with this head and the events of `packet`, which drained_pack() made. */
int drained_repack(const struct repacking *how, const struct packet_head *head, const void *packet,
                   size_t size, struct text *out);

/* Appends the metadata file for such packets, under a new UUID. `streams` has a bit for the id of
 * each stream class that they are of. */
bool drained_redescribe(const struct repacking *how, const uint8_t uuid[16], uint32_t streams,
                        const void *metadata, size_t size, struct text *out);
