/* Writes, signs and parses frames. Numbers are little-endian. */
#include "tools/net/wire.h"

#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "tools/util/message.h"

#ifdef HAVE_CODEC_OPENSSL
#include <openssl/hmac.h>
#endif

/* The last byte is the version of the protocol. */
static const uint8_t magic[] = {'C', 'T', 'F', 'N', 2};

const char *const refusal_texts[REFUSALS] = {
    [REFUSED_PROTOCOL] = "the two ends do not speak the same protocol",
    [REFUSED_KEY] = "the sender does not hold the receiver's key (--key-file)",
    [REFUSED_BUSY] = "the receiver has as many senders as --max-senders allows",
    [REFUSED_VERSION] = "the two ends run releases with different protocols; upgrade the older one",
};

static uint8_t *put(uint8_t *at, uint64_t value, int size) {
  for (int i = 0; i < size; i++)
    at[i] = value >> 8 * i;
  return at + size;
}

static uint64_t take(const uint8_t **at, int size) {
  uint64_t value = 0;
  for (int i = 0; i < size; i++)
    value |= (uint64_t)(*at)[i] << 8 * i;
  *at += size;
  return value;
}

static enum refusal check_magic(const uint8_t *bytes) {
  if (memcmp(bytes, magic, sizeof magic - 1) != 0)
    return REFUSED_PROTOCOL;
  return bytes[sizeof magic - 1] == magic[sizeof magic - 1] ? ACCEPTED : REFUSED_VERSION;
}

void frame_keep(struct frame *kept, const struct frame *frame) {
  void *copy = memcpy(must_have(malloc(frame->size + 1)), frame->data, frame->size);
  free((void *)kept->data);
  *kept = *frame;
  kept->data = copy;
}

static bool keyed_hash(const uint8_t key[KEY_SIZE], const void *bytes, size_t size,
                       uint8_t hash[KEY_SIZE]) {
  memset(hash, 0, KEY_SIZE);
#ifdef HAVE_CODEC_OPENSSL
  return HMAC(EVP_sha256(), key, KEY_SIZE, bytes, size, hash, NULL) != NULL;
#else
  (void)key, (void)bytes, (void)size;
  return false;
#endif
}

struct signer signer_for(const uint8_t *key, const uint64_t challenge[2]) {
  struct signer signer = {.has_key = key};
  uint8_t label[32] = "ctftrace frames";
  put(put(label + 16, challenge[0], 8), challenge[1], 8);
  /* A secret that cannot be derived must match nobody's guess. */
  if (key && !keyed_hash(key, label, sizeof label, signer.secret))
    memcpy(signer.secret, key, KEY_SIZE);
  return signer;
}

size_t frame_overhead(size_t name_length, bool is_signed) {
  return FRAME_HEAD_SIZE + name_length + (is_signed ? SIGNATURE_SIZE : 0);
}

size_t frame_write(const struct frame *frame, const struct signer *signer, uint8_t *out) {
  size_t name_length = strlen(frame->name);
  size_t size = frame_overhead(name_length, signer->has_key) + frame->size;
  uint8_t *at = mempcpy(out, magic, sizeof magic);
  at = put(at, frame->kind, 1);
  at = put(at, frame->flags | (signer->has_key ? FRAME_SIGNED : 0), 1);
  at = put(at, name_length, 1);
  at = put(at, size, 4);
  at = mempcpy(at, frame->uuid, sizeof frame->uuid);
  at = put(at, frame->number, 8);
  at = put(at, frame->total, 4);
  at = put(at, frame->offset, 4);
  at = put(at, frame->stride, 4);
  at = put(at, frame->generation, 8);
  at = put(at, frame->events_before, 8);
  at = mempcpy(at, frame->name, name_length);
  if (frame->size)
    at = mempcpy(at, frame->data, frame->size);
  if (signer->has_key) {
    uint8_t hash[KEY_SIZE];
    keyed_hash(signer->secret, out, at - out, hash);
    memcpy(at, hash, SIGNATURE_SIZE);
  }
  return size;
}

size_t frame_size(const uint8_t *head) {
  const uint8_t *at = head + 8;
  uint64_t size = take(&at, 4);
  return !check_magic(head) && size >= FRAME_HEAD_SIZE && size <= FRAME_MAX ? size : 0;
}

/* It takes the same time wherever the two differ. */
static bool signature_holds(const uint8_t *bytes, size_t size, const struct signer *signer) {
  uint8_t hash[KEY_SIZE], difference = 0;
  size -= SIGNATURE_SIZE;
  if (!keyed_hash(signer->secret, bytes, size, hash))
    return false;
  for (int i = 0; i < SIGNATURE_SIZE; i++)
    difference |= hash[i] ^ bytes[size + i];
  return !difference;
}

static bool piece_fits(const struct frame *frame) {
  if (frame->total > MESSAGE_MAX || frame->stride < FRAME_MIN_STRIDE ||
      frame->offset % frame->stride)
    return false;
  if (frame->offset && frame->offset >= frame->total)
    return false;
  uint32_t rest = frame->total - frame->offset;
  return frame->size == (rest < frame->stride ? rest : frame->stride);
}

enum refusal frame_read(const uint8_t *bytes, size_t size, const struct signer *signer,
                        struct frame *frame) {
  if (size >= sizeof magic && check_magic(bytes))
    return check_magic(bytes);
  if (size < FRAME_HEAD_SIZE || frame_size(bytes) != size)
    return REFUSED_PROTOCOL;
  const uint8_t *at = bytes + sizeof magic;
  frame->kind = take(&at, 1);
  frame->flags = take(&at, 1);
  size_t name_length = take(&at, 1);
  bool is_signed = frame->flags & FRAME_SIGNED;
  size_t overhead = frame_overhead(name_length, is_signed);
  if (name_length > FRAME_NAME_MAX || overhead > size)
    return REFUSED_PROTOCOL;
  if (signer->has_key && !(is_signed && signature_holds(bytes, size, signer)))
    return REFUSED_KEY;

  memcpy(frame->uuid, at + 4, sizeof frame->uuid);
  at += 4 + sizeof frame->uuid;
  frame->number = take(&at, 8);
  frame->total = take(&at, 4);
  frame->offset = take(&at, 4);
  frame->stride = take(&at, 4);
  frame->generation = take(&at, 8);
  frame->events_before = take(&at, 8);
  memcpy(frame->name, at, name_length);
  frame->name[name_length] = 0;
  frame->data = at + name_length;
  frame->size = size - overhead;
  return frame->kind >= FRAME_HELLO && frame->kind <= FRAME_CLOCK && piece_fits(frame)
             ? ACCEPTED
             : REFUSED_PROTOCOL;
}

void reply_write(struct reply reply, uint8_t out[REPLY_SIZE]) {
  uint8_t *at = put(mempcpy(out, magic, sizeof magic), reply.kind, 3);
  put(put(at, reply.value[0], 8), reply.value[1], 8);
}

enum refusal reply_read(const uint8_t bytes[REPLY_SIZE], struct reply *reply) {
  const uint8_t *at = bytes + sizeof magic;
  reply->kind = take(&at, 3);
  reply->value[0] = take(&at, 8);
  reply->value[1] = take(&at, 8);
  return check_magic(bytes);
}

uint64_t reply_tag(const uint8_t uuid[16]) {
  return take(&uuid, 8);
}
