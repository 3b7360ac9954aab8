/* A dictionary: records that are found by a key of any bytes, and listed in the order in which they
 * were made. A record never moves, and knows its key. */
#pragma once

#include <stdarg.h>

#include "tools/util/map.h"

/* All zeros is an empty dictionary. */
struct dict {
  void **records;
  size_t count, capacity;
  struct map by_hash;
};

#define DICT_EACH(type, record, dict)                                                           \
  for (type * record, **at_ = (type **)(dict).records, **end_ = at_ ? at_ + (dict).count : at_; \
       at_ != end_ && (record = *at_); at_++)

/* The record of this key. A new one has `record_size` zeroed bytes, and sets `*fresh`, which may be
 * NULL. A key that is a structure must have no padding. */
void *dict_get(struct dict *dict, const void *key, size_t key_size, size_t record_size,
               bool *fresh);

void *dict_find(const struct dict *dict, const void *key, size_t key_size); /* Or NULL. */

/* The dictionary's one copy of a text, so that equal texts have equal addresses. */
const char *dict_text(struct dict *dict, const char *text, size_t length);
const char *dict_string(struct dict *dict, const char *string);
const char *dict_format(struct dict *dict, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const char *dict_vformat(struct dict *dict, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* A NUL follows the key. */
const void *dict_key(const void *record);
uint32_t dict_index(const void *record);

void dict_free(struct dict *dict);
