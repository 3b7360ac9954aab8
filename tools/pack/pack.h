/* Compresses, encrypts and checksums packets, for `convert` and `record`. A packed packet is
 *
 *   head | tail: the codec fields | wrapper: the start of one opaque event | data
 *
 * The caller writes the head and the wrapper, between pack_begin() and pack_seal(). */
#ifndef TOOLS_CONVERT_PACK_H
#define TOOLS_CONVERT_PACK_H

#include "libctfread/codec/scheme.h"

struct packing {
  uint8_t compression, encryption, checksum, level;
};

#define COMPRESS_HELP "compress each packet: zstd, gzip, xz or bzip2; zstd:9 sets the level"
#define CHECKSUM_HELP "checksum each packet: crc32, md5 or sha1"
#define ENCRYPT_HELP "encrypt each packet with AES-256-GCM and the key of --key-file"

/* Takes the flags as typed, NULL where absent. Returns an enum exit_status, after its message. */
int packing_parse(const char *compress, const char *checksum, bool encrypt,
                  struct packing *packing);

/* Whether events stay unreadable to stock readers, and so need the wrapper. */
static inline bool packing_hides_events(struct packing packing) {
  return packing.compression || packing.encryption;
}

static inline bool packing_is_on(struct packing packing) {
  return packing_hides_events(packing) || packing.checksum;
}

/* Where each codec field lies in the tail. Those of size 0 are not declared. */
struct tail {
  uint8_t offset[CODEC_FIELDS], size[CODEC_FIELDS];
  bool is_bytes[CODEC_FIELDS]; /* An array of bytes; the others are little-endian integers. */
  size_t total;                /* A multiple of 8, so that aligned events stay aligned. */
};
struct tail tail_layout(struct packing packing);

/* Reads a key file, or exits with a message. */
void key_load(const char *path, uint8_t key[KEY_SIZE]);
void random_fill(void *bytes, size_t size);

struct packer;

/* Returns an enum exit_status, after its message. */
int packer_open(struct packing packing, const char *key_file, struct packer **packer);
void packer_close(struct packer *packer);

/* A few bits that tell one key from another, and give away none. */
uint16_t packer_key_check(const struct packer *packer);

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

#endif
