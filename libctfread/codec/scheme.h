/* What writers and readers of packed packets agree on: the schemes, the fields and the key. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The numbers of the CTF 1.6 proposal, section 5. It has none for zstd. */
enum compression {
  COMPRESSION_NONE,
  COMPRESSION_BZIP2,
  COMPRESSION_GZIP,
  COMPRESSION_XZ,
  COMPRESSION_ZSTD,
  COMPRESSIONS
};
enum encryption { ENCRYPTION_NONE, ENCRYPTION_AES, ENCRYPTIONS };
enum checksum { CHECKSUM_NONE, CHECKSUM_MD5, CHECKSUM_SHA1, CHECKSUM_CRC32, CHECKSUMS };

enum {
  KEY_SIZE = 32,
  NONCE_SIZE = 12,
  TAG_SIZE = 16,
  DIGEST_MAX = 20,
  HEAD_CHECKSUM_SIZE = 4,
  EXPANDED_MAX = 256 << 20, /* Bytes that one compressed packet may expand to. */
};

struct scheme {
  const char *name;
  const char *aliases; /* All that users may type for it, with bars between. */
  const char *absent;  /* NULL, or the message for a build that lacks its library. */
  uint8_t digest_size;
};

extern const struct scheme compression_schemes[COMPRESSIONS];
extern const struct scheme encryption_schemes[ENCRYPTIONS];
extern const struct scheme checksum_schemes[CHECKSUMS];

/* The fields that end the context of a packed packet, in their order; docs/transport.md says what
 * each holds. A trace declares only those that it needs. */
enum codec_field {
  CODEC_COMPRESSION,
  CODEC_ENCRYPTION,
  CODEC_CHECKSUM_SCHEME,
  CODEC_PADDING,
  CODEC_PACKED_SIZE,
  CODEC_PLAIN_SIZE,
  CODEC_NONCE,
  CODEC_TAG,
  CODEC_CHECKSUM,
  CODEC_HEAD_CHECKSUM,
  CODEC_FIELDS,
};
extern const char *const codec_field_names[CODEC_FIELDS];
bool is_codec_field(const char *name);

/* A CRC is given with its lowest byte first. Returns false where the library refuses. */
bool digest_compute(enum checksum scheme, const void *bytes, size_t size,
                    uint8_t digest[DIGEST_MAX]);

/* NULL, or why this build or OpenSSL's configuration does not offer the scheme. */
const char *why_no_checksum(enum checksum scheme);
const char *why_no_encryption(enum encryption scheme);

/* Takes a key from the content of its file. Returns NULL, or why it is no key. */
const char *key_parse(const void *content, size_t size, uint8_t key[KEY_SIZE]);
