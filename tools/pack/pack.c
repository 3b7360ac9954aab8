/* Applies a packet's codecs in the proposal's order: compression, cipher, checksum. */
#include "tools/pack/pack.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/values.h"
#include "config.h"
#include "tools/pack/compress.h"
#include "tools/util/message.h"

#ifdef HAVE_CODEC_OPENSSL
#include <openssl/evp.h>
#endif

/* Buffer files hold `code`, so the layout stays as it is. */
union packing {
  uint32_t code;
  struct {
    unsigned compression : 4, encryption : 2, checksum : 2, level : 7;
    unsigned checks_by_sha256 : 1; /* Version 1 made `key_check` with SHA-1. */
    unsigned key_check : 16;       /* So that a wrong key cannot finish a trace. */
  };
};

struct packer {
  union packing packing;
  struct tail tail;
  struct compressor *compressor;
  uint8_t key[KEY_SIZE];
  /* It starts at random and counts up, so no two packets share one, whichever packers made them. */
  uint8_t nonce[NONCE_SIZE];
};

static int find_scheme(const struct scheme *schemes, int count, struct span name) {
  for (int i = 0; i < count; i++)
    if (span_is(name, schemes[i].aliases))
      return i;
  return name.length ? -1 : 0;
}

static void parse_compression(const char *typed, union packing *packing) {
  struct span all = span_trim(span_of(typed));
  size_t name_length = 0;
  while (name_length < all.length && !strchr(":=-", all.at[name_length]))
    name_length++;
  int scheme =
      find_scheme(compression_schemes, COMPRESSIONS, span_trim((struct span){all.at, name_length}));
  if (scheme < 0 || (all.length && !name_length))
    die(EXIT_USAGE, "--compress %s: no such scheme; try zstd, gzip, xz or bzip2", typed);
  packing->compression = scheme;
  if (name_length == all.length)
    return;
  char *end;
  unsigned long level = strtoul(all.at + name_length + 1, &end, 10);
  if (end != all.at + all.length || level < 1 || level > compression_max_level(scheme))
    die(EXIT_USAGE, "--compress %s: the levels of %s are 1 to %u", typed,
        compression_schemes[scheme].name, compression_max_level(scheme));
  packing->level = level;
}

static struct tail tail_layout(union packing packing) {
  bool hides = packing.compression || packing.encryption;
  struct tail tail = {
      .size = {[CODEC_COMPRESSION] = packing.compression ? 1 : 0,
               [CODEC_ENCRYPTION] = packing.encryption ? 1 : 0,
               [CODEC_CHECKSUM_SCHEME] = packing.checksum ? 1 : 0,
               [CODEC_PACKED_SIZE] = hides ? 4 : 0,
               [CODEC_PLAIN_SIZE] = hides ? 8 : 0,
               [CODEC_NONCE] = packing.encryption ? NONCE_SIZE : 0,
               [CODEC_TAG] = packing.encryption ? TAG_SIZE : 0,
               [CODEC_CHECKSUM] = checksum_schemes[packing.checksum].digest_size,
               [CODEC_HEAD_CHECKSUM] = packing.checksum ? HEAD_CHECKSUM_SIZE : 0},
      .is_bytes = {[CODEC_PADDING] = true,
                   [CODEC_NONCE] = true,
                   [CODEC_TAG] = true,
                   [CODEC_CHECKSUM] = packing.checksum != CHECKSUM_CRC32,
                   [CODEC_HEAD_CHECKSUM] = packing.checksum != CHECKSUM_CRC32},
  };
  size_t unpadded = 0;
  for (int i = 0; i < CODEC_FIELDS; i++)
    unpadded += tail.size[i];
  tail.size[CODEC_PADDING] = -unpadded % 8;
  for (int i = 0; i < CODEC_FIELDS; i++) {
    tail.offset[i] = tail.total;
    tail.total += tail.size[i];
  }
  return tail;
}

static const char *why_unusable(union packing packing) {
  if (packing.compression >= COMPRESSIONS || packing.encryption >= ENCRYPTIONS ||
      packing.checksum >= CHECKSUMS)
    return "the recording names a codec that this version does not know";
  if (compression_schemes[packing.compression].absent)
    return compression_schemes[packing.compression].absent;
  const char *cause = why_no_encryption(packing.encryption);
  if (!cause && packing.key_check && !packing.checks_by_sha256)
    cause = why_no_checksum(CHECKSUM_SHA1);
  return cause ? cause : why_no_checksum(packing.checksum);
}

static unsigned key_check(const struct packer *self) {
  uint8_t digest[KEY_SIZE] = {0};
#ifdef HAVE_CODEC_OPENSSL
  EVP_Digest(self->key, KEY_SIZE, digest, NULL,
             self->packing.checks_by_sha256 ? EVP_sha256() : EVP_sha1(), NULL);
#else
  (void)self;
#endif
  return digest[0] | digest[1] << 8;
}

/* All but its key. */
static struct packer *packer_start(union packing packing) {
  struct packer *self = must_have(calloc(1, sizeof *self));
  self->packing = packing;
  self->tail = tail_layout(packing);
  self->compressor = compressor_open(packing.compression, packing.level);
  if (packing.encryption)
    random_fill(self->nonce, sizeof self->nonce);
  return self;
}

static struct packer *packer_new(union packing packing, const char *key_file) {
  struct packer *self = packer_start(packing);
  if (packing.encryption) {
    key_load(key_file, self->key);
    self->packing.key_check = key_check(self);
  }
  return self;
}

struct packer *packer_copy(const struct packer *packer) {
  if (!packer)
    return NULL;
  struct packer *self = packer_start(packer->packing);
  memcpy(self->key, packer->key, KEY_SIZE);
  return self;
}

struct packer *packer_encrypting(const struct packer *packer, const char *key_file) {
  union packing packing = {packer_code(packer)};
  packing.encryption = ENCRYPTION_AES;
  packing.checks_by_sha256 = true;
  return packer_new(packing, key_file);
}

struct packer *packer_open(const struct packing_flags *flags) {
  int checksum = find_scheme(checksum_schemes, CHECKSUMS,
                             span_trim(span_of(flags->checksum ? flags->checksum : "")));
  if (checksum < 0)
    die(EXIT_USAGE, "--checksum %s: no such scheme; try crc32, md5 or sha1", flags->checksum);
  union packing packing = {.checksum = checksum,
                           .encryption = flags->encrypt ? ENCRYPTION_AES : ENCRYPTION_NONE,
                           .checks_by_sha256 = flags->encrypt != NULL};
  if (flags->compress)
    parse_compression(flags->compress, &packing);
  if (why_unusable(packing))
    die(EXIT_FAILED, "%s", why_unusable(packing));
  if (packing.encryption && !flags->key_file)
    die(EXIT_USAGE, "encryption needs --key-file FILE; `openssl rand -hex 32` makes a new key");
  return packing.code ? packer_new(packing, flags->key_file) : NULL;
}

struct packer *packer_reopen(uint32_t code, const char *key_file) {
  const union packing packing = {code};
  const char *cause = packing.encryption && !key_file
                          ? "the recording is encrypted; give its key with --key-file"
                          : why_unusable(packing);
  if (cause) {
    complain("%s", cause);
    return NULL;
  }
  struct packer *self = packer_new(packing, key_file);
  if (self->packing.code == code)
    return self;
  complain("%s: it is not the key that the recording is encrypted with", key_file);
  packer_close(self);
  return NULL;
}

void packer_close(struct packer *self) {
  if (!self)
    return;
  compressor_close(self->compressor);
  explicit_bzero(self, sizeof *self);
  free(self);
}

const struct tail *packer_tail(const struct packer *self) {
  static const struct tail none;
  return self ? &self->tail : &none;
}

bool packer_hides_events(const struct packer *self) {
  return self && (self->packing.compression || self->packing.encryption);
}

uint32_t packer_code(const struct packer *self) {
  return self ? self->packing.code : 0;
}

struct packed pack_begin(struct packer *self, const void *events, uint64_t bits) {
  struct packed plain = {events, (bits + 7) / 8, bits, COMPRESSION_NONE};
  /* Readers would refuse to expand a packet past their limit, so that one is stored as it is. */
  if (!self->packing.compression || !bits || plain.size > EXPANDED_MAX)
    return plain;
  struct packed packed = {.plain_bits = bits, .compression = self->packing.compression};
  packed.data = compressor_run(self->compressor, events, plain.size, &packed.size);
  return packed.data ? packed : plain;
}

static void put_number(const struct packer *self, uint8_t *tail, enum codec_field field,
                       uint64_t value) {
  for (int i = 0; i < self->tail.size[field]; i++)
    tail[self->tail.offset[field] + i] = value >> 8 * i;
}

static uint64_t get_number(const struct packer *self, const uint8_t *tail, enum codec_field field) {
  uint64_t value = 0;
  for (int i = 0; i < self->tail.size[field]; i++)
    value |= (uint64_t)tail[self->tail.offset[field] + i] << 8 * i;
  return value;
}

/* With the nonce in the tail. GCM adds a key stream to the data, so a second call restores it. */
static bool apply_cipher(const struct packer *self, uint8_t *packet, uint8_t *tail, uint8_t *data,
                         size_t size) {
#ifdef HAVE_CODEC_OPENSSL
  uint8_t *tag = tail + self->tail.offset[CODEC_TAG];
  EVP_CIPHER_CTX *cipher = must_have(EVP_CIPHER_CTX_new());
  int length;
  bool done = EVP_EncryptInit_ex(cipher, EVP_aes_256_gcm(), NULL, self->key,
                                 tail + self->tail.offset[CODEC_NONCE]) &&
              EVP_EncryptUpdate(cipher, NULL, &length, packet, (int)(tag - packet)) &&
              EVP_EncryptUpdate(cipher, data, &length, data, (int)size) &&
              EVP_EncryptFinal_ex(cipher, data + length, &length) &&
              EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, TAG_SIZE, tag);
  EVP_CIPHER_CTX_free(cipher);
  return done;
#else
  (void)self, (void)packet, (void)tail, (void)data, (void)size;
  return false;
#endif
}

static bool put_digest(const struct packer *self, uint8_t *tail, enum codec_field field,
                       const uint8_t *from, const uint8_t *to) {
  uint8_t digest[DIGEST_MAX];
  if (!digest_compute(self->packing.checksum, from, to - from, digest))
    return false;
  memcpy(tail + self->tail.offset[field], digest, self->tail.size[field]);
  return true;
}

bool pack_seal(struct packer *self, const struct packed *packed, uint8_t *packet, size_t tail_at,
               size_t content_size) {
  uint8_t *tail = packet + tail_at, *end = packet + content_size;
  if (packer_hides_events(self) && packed->size > INT_MAX)
    return false;
  put_number(self, tail, CODEC_COMPRESSION, packed->compression);
  put_number(self, tail, CODEC_ENCRYPTION, self->packing.encryption);
  put_number(self, tail, CODEC_CHECKSUM_SCHEME, self->packing.checksum);
  put_number(self, tail, CODEC_PACKED_SIZE, packed->size);
  put_number(self, tail, CODEC_PLAIN_SIZE, packed->plain_bits);
  if (self->packing.encryption) {
    for (int i = 0; i < NONCE_SIZE && ++self->nonce[i] == 0; i++)
      continue;
    memcpy(tail + self->tail.offset[CODEC_NONCE], self->nonce, NONCE_SIZE);
    if (!apply_cipher(self, packet, tail, end - packed->size, packed->size))
      return false;
  }
  return !self->packing.checksum ||
         (put_digest(self, tail, CODEC_CHECKSUM, tail + self->tail.total, end) &&
          put_digest(self, tail, CODEC_HEAD_CHECKSUM, packet,
                     tail + self->tail.offset[CODEC_HEAD_CHECKSUM]));
}

bool pack_unseal(const struct packer *self, uint8_t *packet, size_t tail_at, size_t content_size,
                 struct packed *packed) {
  uint8_t *tail = packet + tail_at, *end = packet + content_size;
  size_t size = content_size - tail_at - packer_tail(self)->total;
  *packed = (struct packed){end - size, size, 8 * (uint64_t)size, COMPRESSION_NONE};
  if (!packer_hides_events(self))
    return true;
  size = get_number(self, tail, CODEC_PACKED_SIZE);
  *packed = (struct packed){end - size, size, get_number(self, tail, CODEC_PLAIN_SIZE),
                            get_number(self, tail, CODEC_COMPRESSION)};
  return !self->packing.encryption || apply_cipher(self, packet, tail, end - size, size);
}
