/* Applies a packet's codecs in the proposal's order: compression, cipher, checksum. */
#include "tools/pack/pack.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "common/base/values.h"
#include "config.h"
#include "tools/input/source.h"
#include "tools/pack/compress.h"
#include "tools/util/message.h"

#ifdef HAVE_CODEC_OPENSSL
#include <openssl/evp.h>
#endif

struct packer {
  struct packing packing;
  struct tail tail;
  struct compressor *compressor;
  uint8_t key[KEY_SIZE];
  /* It starts at random and counts up, so neither one run nor two with one key repeat a value. */
  uint8_t nonce[NONCE_SIZE];
};

static int find_scheme(const struct scheme *schemes, int count, struct span name) {
  for (int i = 0; i < count; i++)
    if (span_is(name, schemes[i].spellings))
      return i;
  return name.length ? -1 : 0;
}

static int parse_compression(const char *typed, struct packing *packing) {
  struct span all = span_trim(span_of(typed));
  size_t name_length = 0;
  while (name_length < all.length && !strchr(":=-", all.at[name_length]))
    name_length++;
  int scheme =
      find_scheme(compression_schemes, COMPRESSIONS, span_trim((struct span){all.at, name_length}));
  if (scheme < 0 || (all.length && !name_length)) {
    complain("--compress %s: no such scheme; try zstd, gzip, xz or bzip2", typed);
    return EXIT_USAGE;
  }
  packing->compression = scheme;
  if (name_length == all.length)
    return EXIT_GOOD;
  char *end;
  unsigned long level = strtoul(all.at + name_length + 1, &end, 10);
  if (end != all.at + all.length || level < 1 || level > compression_max_level(scheme)) {
    complain("--compress %s: the levels of %s are 1 to %u", typed, compression_schemes[scheme].name,
             compression_max_level(scheme));
    return EXIT_USAGE;
  }
  packing->level = level;
  return EXIT_GOOD;
}

int packing_parse(const char *compress, const char *checksum, bool encrypt,
                  struct packing *packing) {
  int scheme =
      find_scheme(checksum_schemes, CHECKSUMS, span_trim(span_of(checksum ? checksum : "")));
  if (scheme < 0) {
    complain("--checksum %s: no such scheme; try crc32, md5 or sha1", checksum);
    return EXIT_USAGE;
  }
  *packing = (struct packing){.checksum = scheme,
                              .encryption = encrypt ? ENCRYPTION_AES : ENCRYPTION_NONE};
  return compress ? parse_compression(compress, packing) : EXIT_GOOD;
}

struct tail tail_layout(struct packing packing) {
  bool hides = packing_hides_events(packing);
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

void key_load(const char *path, uint8_t key[KEY_SIZE]) {
  size_t size;
  void *content = read_key_file(path, &size);
  const char *cause = key_parse(content, size, key);
  explicit_bzero(content, size);
  free(content);
  if (cause)
    die(EXIT_USAGE, "%s: %s", path, cause);
  if (encryption_schemes[ENCRYPTION_AES].absent)
    die(EXIT_FAILED, "%s", encryption_schemes[ENCRYPTION_AES].absent);
}

void random_fill(void *bytes, size_t size) {
  if (getentropy(bytes, size) != 0)
    die(EXIT_FAILED, "the system gives no random bytes: %s", strerror(errno));
}

static const char *why_unusable(struct packing packing) {
  if (packing.compression >= COMPRESSIONS || packing.encryption >= ENCRYPTIONS ||
      packing.checksum >= CHECKSUMS)
    return "the recording names a codec that this version does not know";
  if (compression_schemes[packing.compression].absent)
    return compression_schemes[packing.compression].absent;
  if (encryption_schemes[packing.encryption].absent)
    return encryption_schemes[packing.encryption].absent;
  return checksum_schemes[packing.checksum].absent;
}

int packer_open(struct packing packing, const char *key_file, struct packer **packer) {
  const char *cause = why_unusable(packing);
  if (cause) {
    complain("%s", cause);
    return EXIT_FAILED;
  }
  if (packing.encryption && !key_file) {
    complain("encryption needs --key-file FILE; `openssl rand -hex 32` makes a new key");
    return EXIT_USAGE;
  }
  struct packer *self = *packer = must_have(calloc(1, sizeof *self));
  self->packing = packing;
  self->tail = tail_layout(packing);
  self->compressor = compressor_open(packing.compression, packing.level);
  if (packing.encryption) {
    key_load(key_file, self->key);
    random_fill(self->nonce, sizeof self->nonce);
  }
  return EXIT_GOOD;
}

void packer_close(struct packer *self) {
  compressor_close(self->compressor);
  explicit_bzero(self, sizeof *self);
  free(self);
}

uint16_t packer_key_check(const struct packer *self) {
  uint8_t digest[DIGEST_MAX];
  bool has_key = self->packing.encryption &&
                 digest_compute(CHECKSUM_SHA1, self->key, sizeof self->key, digest);
  return has_key ? digest[0] | digest[1] << 8 : 0;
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

static bool encrypt_data(struct packer *self, uint8_t *packet, uint8_t *tail, uint8_t *data,
                         size_t size) {
  for (int i = 0; i < NONCE_SIZE && ++self->nonce[i] == 0; i++)
    continue;
  memcpy(tail + self->tail.offset[CODEC_NONCE], self->nonce, NONCE_SIZE);
#ifdef HAVE_CODEC_OPENSSL
  uint8_t *tag = tail + self->tail.offset[CODEC_TAG];
  EVP_CIPHER_CTX *cipher = must_have(EVP_CIPHER_CTX_new());
  int length;
  bool done = EVP_EncryptInit_ex(cipher, EVP_aes_256_gcm(), NULL, self->key, self->nonce) &&
              EVP_EncryptUpdate(cipher, NULL, &length, packet, (int)(tag - packet)) &&
              EVP_EncryptUpdate(cipher, data, &length, data, (int)size) &&
              EVP_EncryptFinal_ex(cipher, data + length, &length) &&
              EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, TAG_SIZE, tag);
  EVP_CIPHER_CTX_free(cipher);
  return done;
#else
  (void)packet, (void)data, (void)size;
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
  if (packing_hides_events(self->packing) && packed->size > INT_MAX)
    return false;
  put_number(self, tail, CODEC_COMPRESSION, packed->compression);
  put_number(self, tail, CODEC_ENCRYPTION, self->packing.encryption);
  put_number(self, tail, CODEC_CHECKSUM_SCHEME, self->packing.checksum);
  put_number(self, tail, CODEC_PACKED_SIZE, packed->size);
  put_number(self, tail, CODEC_PLAIN_SIZE, packed->plain_bits);
  if (self->packing.encryption &&
      !encrypt_data(self, packet, tail, end - packed->size, packed->size))
    return false;
  return !self->packing.checksum ||
         (put_digest(self, tail, CODEC_CHECKSUM, tail + self->tail.total, end) &&
          put_digest(self, tail, CODEC_HEAD_CHECKSUM, packet,
                     tail + self->tail.offset[CODEC_HEAD_CHECKSUM]));
}
