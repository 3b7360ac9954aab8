/* A dictionary is a map from a key's hash to its record. Each is one block: head, record, key. */
#include "tools/util/dict.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/util/message.h"

struct head {
  uint32_t index, record_size;
  uint64_t key_size;
};

static const struct head *head_of(const void *record) {
  return (const struct head *)record - 1;
}

const void *dict_key(const void *record) {
  return (const char *)record + head_of(record)->record_size;
}

uint32_t dict_index(const void *record) {
  return head_of(record)->index;
}

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

static inline uint64_t hash_bytes(const unsigned char *bytes, size_t size) {
  uint64_t hash = size, word;
  for (; size >= 8; bytes += 8, size -= 8) {
    memcpy(&word, bytes, 8);
    hash = mix(hash, word);
  }
  for (word = 0; size; size--)
    word = word << 8 | *bytes++;
  return mix(hash, word);
}

/* The record of a key; or NULL, and `*hash` is where it belongs. Hashes are odd, since a map has no
 * key 0, and a key whose hash is taken gets the next. */
static inline void *search(const struct dict *dict, const void *key, size_t key_size,
                           uint64_t *hash) {
  void *record;
  for (*hash = 2 * hash_bytes(key, key_size) + 1; (record = map_pointer(&dict->by_hash, *hash));
       *hash += 2)
    if (head_of(record)->key_size == key_size && !memcmp(dict_key(record), key, key_size))
      break;
  return record;
}

void *dict_find(const struct dict *dict, const void *key, size_t key_size) {
  return search(dict, key, key_size, &(uint64_t){0});
}

void *dict_get(struct dict *dict, const void *key, size_t key_size, size_t record_size,
               bool *fresh) {
  uint64_t hash;
  void *record = search(dict, key, key_size, &hash);
  if (fresh)
    *fresh = !record;
  if (record)
    return record;
  record_size = (record_size + 7) & ~(size_t)7;
  struct head *head = must_have(calloc(1, sizeof *head + record_size + key_size + 1));
  *head = (struct head){dict->count, record_size, key_size};
  memcpy((char *)(head + 1) + record_size, key, key_size);
  dict->records = grow_to_hold(dict->records, &dict->capacity, dict->count, sizeof(void *));
  return map_put(&dict->by_hash, hash)->pointer = dict->records[dict->count++] = head + 1;
}

const char *dict_text(struct dict *dict, const char *text, size_t length) {
  return dict_get(dict, length ? text : "", length, 0, NULL);
}

const char *dict_string(struct dict *dict, const char *string) {
  return dict_text(dict, string, strlen(string));
}

const char *dict_vformat(struct dict *dict, const char *format, va_list arguments) {
  char *made;
  int length = vasprintf(&made, format, arguments);
  const char *text = dict_text(dict, must_have(length < 0 ? NULL : made), length);
  free(made);
  return text;
}

const char *dict_format(struct dict *dict, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *text = dict_vformat(dict, format, arguments);
  va_end(arguments);
  return text;
}

void dict_free(struct dict *dict) {
  for (size_t i = 0; i < dict->count; i++)
    free((struct head *)dict->records[i] - 1);
  free(dict->records);
  map_free(&dict->by_hash);
  *dict = (struct dict){0};
}
