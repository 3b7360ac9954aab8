/* Writes values as bits, by their shapes. */
#pragma once

#include "tools/rewrite/shape.h"

/* A packet as it grows. All zeros is an empty one. The bytes past its end are kept zero. */
struct bits {
  uint8_t *bytes;
  size_t capacity;
  uint64_t at;
};

static inline size_t bits_size(const struct bits *bits) {
  return (bits->at + 7) / 8;
}

void bits_clear(struct bits *bits);
void bits_align(struct bits *bits, uint64_t alignment);
/* The low `count` bits of `value`; from 1 to 64. */
void bits_put(struct bits *bits, uint64_t value, unsigned count, bool big_endian);
/* At the next byte. `bytes` may be NULL, for zeros. */
void bits_put_bytes(struct bits *bits, const void *bytes, size_t size);

struct encoder {
  struct bits *out;
  const struct ctfread_value *const *scopes; /* The input's, by enum ctfread_scope. */
  struct ctfread_value given[GIVEN_COUNT];
  size_t given_at[GIVEN_COUNT]; /* The byte at which each was put last, for patching it. */
  const char *fault;            /* Stays set once a value has not fitted its shape. */

  enum ctfread_scope scope;
  const struct ctfread_value *structures[MODEL_MAX_DEPTH];
  size_t depth;
};

void encode_scope(struct encoder *encoder, const struct shape *shape, enum ctfread_scope scope);

/* Writes a structure with every number 0 and every string empty. Returns false, having written only
 * a part, where that takes more than knowing its shape. */
bool encode_zeros(struct bits *out, const struct shape *shape);
