/* Compresses, encrypts and checksums packets, for `convert` and `record`. A packed packet is
 *
 *   head | tail: the codec fields | wrapper: the start of one opaque event | data
 *
 * The caller writes the head and the wrapper, between pack_begin() and pack_seal(). */
#pragma once

#include "tools/pack/key.h"

/* As they were typed; NULL where absent. */
struct packing_flags {
  const char *compress, *checksum, *encrypt, *key_file;
};

/* Where each codec field lies in the tail. Those of size 0 are not declared. */
struct tail {
  uint8_t offset[CODEC_FIELDS], size[CODEC_FIELDS];
  bool is_bytes[CODEC_FIELDS]; /* An array of bytes; the others are little-endian integers. */
  size_t total;                /* A multiple of 8, so that aligned events stay aligned. */
};

/* NULL is the packer of plain packets. Only pack_begin() and pack_seal() need another. One
 * thread at a time may use a packer. */
struct packer;

/* Exits with a message after a wrong flag. */
struct packer *packer_open(const struct packing_flags *flags);
/* One that packs alike, with nonces of its own: for another thread, or in a fork. */
struct packer *packer_copy(const struct packer *packer);
/* A copy that also encrypts, with the key in this file. */
struct packer *packer_encrypting(const struct packer *packer, const char *key_file);
void packer_close(struct packer *packer);

const struct tail *packer_tail(const struct packer *packer);

/* Whether stock readers cannot read the events, which then need the wrapper. */
bool packer_hides_events(const struct packer *packer);

/* What a buffer file keeps, so that `recover` can go on with the same packing. 0 is none. */
uint32_t packer_code(const struct packer *packer);
/* From a code other than 0. Returns NULL after a message. */
struct packer *packer_reopen(uint32_t code, const char *key_file);

/* What stands for a packet's events. It lasts until the next pack_begin(). */
struct packed {
  const void *data;
  size_t size;
  uint64_t plain_bits;
  uint8_t compression;
};
struct packed pack_begin(struct packer *packer, const void *events, uint64_t bits);

/* `packet` is complete but for its tail, which is zeros, and its content ends with the data. This
 * encrypts the data in place and fills in the tail. Returns false where a library refuses. */
bool pack_seal(struct packer *packer, const struct packed *packed, uint8_t *packet, size_t tail_at,
               size_t content_size);

/* Undoes pack_seal() of a packer that packs alike, in place. It verifies nothing, and so is only
 * for packets that never left this process. */
bool pack_unseal(const struct packer *packer, uint8_t *packet, size_t tail_at, size_t content_size,
                 struct packed *packed);
