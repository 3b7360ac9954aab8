/* A catalog is an open hash table of indices. Each record is one block: head, record, key. */
#include "tools/util/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "tools/util/message.h"

struct head {
  uint32_t hash, index, key_size, record_size;
};

static const struct head *head_of(const void *record) {
  return (const struct head *)record - 1;
}

const void *catalog_key(const void *record) {
  return (const char *)record + head_of(record)->record_size;
}

uint32_t catalog_index(const void *record) {
  return head_of(record)->index;
}

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

static uint32_t hash_bytes(const unsigned char *bytes, size_t size) {
  uint64_t hash = size, word;
  for (; size >= 8; bytes += 8, size -= 8) {
    memcpy(&word, bytes, 8);
    hash = mix(hash, word);
  }
  for (word = 0; size; size--)
    word = word << 8 | *bytes++;
  return mix(hash, word);
}

static void grow(struct catalog *catalog) {
  size_t size = catalog->slot_count ? catalog->slot_count * 2 : 16;
  free(catalog->slots);
  catalog->slots = must_have(calloc(size, sizeof *catalog->slots));
  catalog->slot_count = size;
  catalog->records = must_have(reallocarray(catalog->records, size / 2, sizeof(void *)));
  for (size_t i = 0; i < catalog->count; i++) {
    size_t at = head_of(catalog->records[i])->hash & (size - 1);
    while (catalog->slots[at])
      at = (at + 1) & (size - 1);
    catalog->slots[at] = i + 1;
  }
}

/* The slot that holds a key, or else the free one where it belongs. */
static uint32_t *slot_of(const struct catalog *catalog, const void *key, size_t key_size,
                         uint32_t hash) {
  size_t mask = catalog->slot_count - 1, at = hash & mask;
  for (; catalog->slots[at]; at = (at + 1) & mask) {
    const void *record = catalog->records[catalog->slots[at] - 1];
    const struct head *head = head_of(record);
    if (head->hash == hash && head->key_size == key_size &&
        !memcmp(catalog_key(record), key, key_size))
      break;
  }
  return &catalog->slots[at];
}

void *catalog_find(const struct catalog *catalog, const void *key, size_t key_size) {
  uint32_t slot = catalog->count ? *slot_of(catalog, key, key_size, hash_bytes(key, key_size)) : 0;
  return slot ? catalog->records[slot - 1] : NULL;
}

void *catalog_get(struct catalog *catalog, const void *key, size_t key_size, size_t record_size,
                  bool *fresh) {
  if (catalog->count * 2 >= catalog->slot_count)
    grow(catalog);
  uint32_t hash = hash_bytes(key, key_size), *slot = slot_of(catalog, key, key_size, hash);
  if (fresh)
    *fresh = !*slot;
  if (*slot)
    return catalog->records[*slot - 1];
  record_size = (record_size + 7) & ~(size_t)7;
  struct head *head = must_have(calloc(1, sizeof *head + record_size + key_size + 1));
  *head = (struct head){hash, catalog->count, key_size, record_size};
  memcpy((char *)(head + 1) + record_size, key, key_size);
  catalog->records[catalog->count++] = head + 1;
  *slot = catalog->count;
  return head + 1;
}

const char *catalog_text(struct catalog *catalog, const char *text, size_t length) {
  return catalog_get(catalog, length ? text : "", length, 0, NULL);
}

void catalog_free(struct catalog *catalog) {
  for (size_t i = 0; i < catalog->count; i++)
    free((struct head *)catalog->records[i] - 1);
  free(catalog->records);
  free(catalog->slots);
  *catalog = (struct catalog){0};
}
