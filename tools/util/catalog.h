/* Records that are found by a key of any bytes. A record never moves, and knows its key. */
#ifndef TOOLS_REPORT_STORE_CATALOG_H
#define TOOLS_REPORT_STORE_CATALOG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is an empty catalog. */
struct catalog {
  void **records; /* In the order in which they were made. */
  size_t count;
  uint32_t *slots; /* Indices plus one. */
  size_t slot_count;
};

/* The record of this key. A new one has `record_size` zeroed bytes, and sets `*fresh`, which may be
 * NULL. A key that is a structure must have no padding. */
void *catalog_get(struct catalog *catalog, const void *key, size_t key_size, size_t record_size,
                  bool *fresh);

void *catalog_find(const struct catalog *catalog, const void *key, size_t key_size); /* Or NULL. */

/* The catalog's one copy of a text, so that equal texts have equal addresses. */
const char *catalog_text(struct catalog *catalog, const char *text, size_t length);

/* A NUL follows the key. */
const void *catalog_key(const void *record);
uint32_t catalog_index(const void *record);

void catalog_free(struct catalog *catalog);

#endif
