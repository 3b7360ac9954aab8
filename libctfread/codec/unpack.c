/* Undoes a packet's codecs, in the reverse of their order: checksum, cipher, compression. */
#include "libctfread/codec/unpack.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/format/ids.h"
#include "config.h"
#include "libctfread/codec/expand.h"

#ifdef HAVE_CODEC_OPENSSL
#include <openssl/evp.h>
#endif

#define NO_MEMORY "there is no memory to unpack it"
#define BAD_FIELDS "the fields that describe its packing are damaged"

/* One packet on its way. */
struct job {
  const struct ctfread_value *field[CODEC_FIELDS]; /* NULL where not declared. */
  const uint8_t *head;
  size_t head_size;
  const uint8_t *data; /* What is still to be undone. */
  size_t data_size;
};

bool context_is_coded(const struct ctfread_type *context) {
  for (int i = CODEC_COMPRESSION; i <= CODEC_CHECKSUM_SCHEME; i++)
    if (type_member(context, codec_field_names[i]) >= 0)
      return true;
  return false;
}

const char *why_not_decodable(const struct ctfread_type *context) {
  int checksum = type_member(context, codec_field_names[CODEC_CHECKSUM]);
  if (!context_is_coded(context))
    return NULL;
  for (int scheme = CHECKSUM_MD5; scheme <= CHECKSUM_SHA1 && checksum >= 0; scheme++)
    if (context->members[checksum].type->length == checksum_schemes[scheme].digest_size &&
        why_no_checksum(scheme))
      return why_no_checksum(scheme);
  bool has_tag = type_member(context, codec_field_names[CODEC_TAG]) >= 0;
  return has_tag ? why_no_encryption(ENCRYPTION_AES) : NULL;
}

static uint64_t number_or(const struct job *job, enum codec_field name, uint64_t otherwise) {
  const struct ctfread_value *value = job->field[name];
  return value && (value->kind == CTFREAD_UNSIGNED || value->kind == CTFREAD_SIGNED) ? value->u
                                                                                     : otherwise;
}

/* Copies a field of exactly `size` bytes. An integer gives its lowest byte first. */
static bool copy_field(const struct job *job, enum codec_field name, uint8_t *bytes, size_t size) {
  const struct ctfread_value *value = job->field[name];
  if (!value)
    return false;
  bool is_number = value->kind == CTFREAD_UNSIGNED && size <= sizeof value->u;
  bool is_list = value->kind == CTFREAD_ARRAY || value->kind == CTFREAD_BLOB;
  if (!is_number && !(is_list && value->count == size))
    return false;
  for (size_t i = 0; i < size; i++)
    bytes[i] = is_number                     ? value->u >> 8 * i
               : value->kind == CTFREAD_BLOB ? value->bytes[i]
                                             : ctfread_element(value, i).u;
  return true;
}

static bool digest_matches(const struct job *job, enum checksum scheme, enum codec_field name,
                           size_t digest_size, const uint8_t *bytes, size_t size) {
  uint8_t stored[DIGEST_MAX], computed[DIGEST_MAX];
  return copy_field(job, name, stored, digest_size) &&
         digest_compute(scheme, bytes, size, computed) &&
         memcmp(stored, computed, digest_size) == 0;
}

static const char *verify(const struct job *job) {
  uint64_t scheme = number_or(job, CODEC_CHECKSUM_SCHEME, CHECKSUM_NONE);
  bool covers_head = job->field[CODEC_HEAD_CHECKSUM];
  if (scheme == CHECKSUM_NONE)
    return covers_head ? BAD_FIELDS : NULL;
  if (scheme >= CHECKSUMS)
    return "its checksum scheme is unknown";
  const char *cause = NULL;
  if (covers_head && (job->head_size < HEAD_CHECKSUM_SIZE ||
                      !digest_matches(job, scheme, CODEC_HEAD_CHECKSUM, HEAD_CHECKSUM_SIZE,
                                      job->head, job->head_size - HEAD_CHECKSUM_SIZE)))
    cause = "the checksum of its header is wrong: it is damaged";
  else if (!digest_matches(job, scheme, CODEC_CHECKSUM, checksum_schemes[scheme].digest_size,
                           job->data, job->data_size))
    cause = "its checksum is wrong: it is damaged";
  return cause && why_no_checksum(scheme) ? why_no_checksum(scheme) : cause;
}

#ifdef HAVE_CODEC_OPENSSL
/* The tag covers the head up to itself. Only the checksums, which come later, stand behind it. */
static size_t bytes_from_tag(const struct job *job) {
  size_t digest_size =
      checksum_schemes[number_or(job, CODEC_CHECKSUM_SCHEME, CHECKSUM_NONE)].digest_size;
  return TAG_SIZE + (digest_size ? digest_size + HEAD_CHECKSUM_SIZE : 0);
}

static const char *decrypt(const struct job *job, const uint8_t key[KEY_SIZE], uint8_t *out) {
  uint8_t nonce[NONCE_SIZE], tag[TAG_SIZE];
  size_t uncovered = bytes_from_tag(job);
  if (!copy_field(job, CODEC_NONCE, nonce, sizeof nonce) ||
      !copy_field(job, CODEC_TAG, tag, sizeof tag))
    return "it is encrypted, but has no nonce and tag for AES-256-GCM";
  if (job->head_size < uncovered)
    return BAD_FIELDS;
  EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
  if (!cipher)
    return NO_MEMORY;
  int length;
  bool genuine =
      EVP_DecryptInit_ex(cipher, EVP_aes_256_gcm(), NULL, key, nonce) &&
      EVP_DecryptUpdate(cipher, NULL, &length, job->head, (int)(job->head_size - uncovered)) &&
      EVP_DecryptUpdate(cipher, out, &length, job->data, (int)job->data_size) &&
      EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, sizeof tag, tag) &&
      EVP_DecryptFinal_ex(cipher, out + length, &length) > 0;
  EVP_CIPHER_CTX_free(cipher);
  if (genuine)
    return NULL;
  const char *refusal = why_no_encryption(ENCRYPTION_AES);
  return refusal ? refusal : "it cannot be decrypted: the key is wrong, or the packet was changed";
}
#else
static const char *decrypt(const struct job *job, const uint8_t key[KEY_SIZE], uint8_t *out) {
  (void)job, (void)key, (void)out;
  return encryption_schemes[ENCRYPTION_AES].absent;
}
#endif

/* Points the job at the deciphered data, which is in `*clear`. */
static const char *undo_cipher(struct job *job, const void *key_file, size_t key_size,
                               uint8_t **clear) {
  uint64_t scheme = number_or(job, CODEC_ENCRYPTION, ENCRYPTION_NONE);
  /* Or else anybody could pass off a packet of their own, by calling it clear. */
  if (scheme == ENCRYPTION_NONE)
    return job->field[CODEC_TAG] ? "it is not encrypted, though its trace is" : NULL;
  if (scheme >= ENCRYPTIONS)
    return "its encryption scheme is unknown";
  if (encryption_schemes[scheme].absent)
    return encryption_schemes[scheme].absent;
  if (!key_file)
    return "it is encrypted; give its key with --key-file";
  if (!(*clear = malloc(job->data_size + 1)))
    return NO_MEMORY;
  uint8_t key[KEY_SIZE];
  const char *cause = key_parse(key_file, key_size, key);
  if (!cause)
    cause = decrypt(job, key, *clear);
  explicit_bzero(key, sizeof key);
  job->data = *clear;
  return cause;
}

/* Leaves the events in `plain`, behind a copy of the head. */
static const char *undo_compression(const struct job *job, void **cache,
                                    struct plain_packet *plain) {
  static const char too_large[] = "it expands past the limit of 256 MiB";
  _Static_assert(EXPANDED_MAX == 256 << 20, "the message names the limit");
  uint64_t scheme = number_or(job, CODEC_COMPRESSION, COMPRESSION_NONE);
  if (scheme >= COMPRESSIONS)
    return "its compression scheme is unknown";
  if (compression_schemes[scheme].absent)
    return compression_schemes[scheme].absent;
  uint64_t limit = scheme == COMPRESSION_NONE ? job->data_size : EXPANDED_MAX;
  uint64_t bits = number_or(job, CODEC_PLAIN_SIZE, 8 * limit);
  if (bits > 8 * limit)
    return scheme == COMPRESSION_NONE ? BAD_FIELDS : too_large;
  size_t size = (bits + 7) / 8;
  if (!(plain->bytes = malloc(job->head_size + size + PLAIN_SPARE)))
    return NO_MEMORY;
  memcpy(plain->bytes, job->head, job->head_size);

  /* With a byte of room to spare, a full buffer can only mean too much data. */
  struct expansion expansion = {job->data, plain->bytes + job->head_size, job->data_size, size + 1,
                                size};
  enum expand_result result = EXPAND_DONE;
  if (scheme == COMPRESSION_NONE)
    memcpy(expansion.out, job->data, size);
  else
    result = expand(scheme, &expansion, cache);
  bool size_is_stated = job->field[CODEC_PLAIN_SIZE];
  if (result == EXPAND_FULL || expansion.out_size > size)
    return size_is_stated ? "it expands past the size that it states: it is damaged" : too_large;
  if (result == EXPAND_CORRUPT || (size_is_stated && expansion.out_size != size))
    return "it cannot be decompressed: it is damaged";
  memset(expansion.out + expansion.out_size, 0, PLAIN_SPARE);
  plain->content_bits =
      8 * (uint64_t)job->head_size + (size_is_stated ? bits : 8 * (uint64_t)expansion.out_size);
  return NULL;
}

static bool is_packed(const struct job *job) {
  return job->field[CODEC_PACKED_SIZE] || job->field[CODEC_TAG] ||
         number_or(job, CODEC_COMPRESSION, 0) || number_or(job, CODEC_ENCRYPTION, 0);
}

const char *packet_unpack(void **cache, const void *key, size_t key_size,
                          const struct packet *packet, const uint8_t *bytes,
                          struct plain_packet *plain) {
  *plain = (struct plain_packet){.content_bits = packet->content_bits};
  struct job job = {.head = bytes, .head_size = packet->events_at / 8};
  job.data = bytes + job.head_size;
  job.data_size = (packet->content_bits + 7) / 8 - job.head_size;
  /* A receiver writes these, and may hold no key. They have no events to forge or to hide. */
  if (!job.data_size && packet->value[ROLE_STREAM_INSTANCE] == LOSS_STREAM_INSTANCE)
    return NULL;
  for (int i = 0; i < CODEC_FIELDS; i++)
    job.field[i] = ctfread_member(packet->context, codec_field_names[i]);

  const char *cause = verify(&job);
  if (cause || !is_packed(&job))
    return cause;
  /* The data ends the content. Before it stands what makes it an event for stock readers. */
  uint64_t packed_size = number_or(&job, CODEC_PACKED_SIZE, job.data_size);
  if (packed_size > job.data_size || packed_size > INT_MAX || job.head_size > INT_MAX ||
      packet->events_at % 8)
    return BAD_FIELDS;
  job.data += job.data_size - packed_size;
  job.data_size = packed_size;

  uint8_t *clear = NULL;
  cause = undo_cipher(&job, key, key_size, &clear);
  if (!cause)
    cause = undo_compression(&job, cache, plain);
  free(clear);
  if (cause) {
    free(plain->bytes);
    plain->bytes = NULL;
  }
  return cause;
}
