/* Numbers of any width and byte order, at any bit. */
#pragma once

#include <endian.h>
#include <string.h>

#include "libctfread/model/model.h"

/* Loads may reach this many bytes past the data, so every buffer has them to spare. */
enum { LOAD_SLACK = 16 };

static inline uint64_t low_bits(unsigned count) {
  return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline uint64_t load_little(const uint8_t *bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  return le64toh(word);
}

static inline uint64_t load_big(const uint8_t *bytes) {
  return __builtin_bswap64(load_little(bytes));
}

/* 1 to 64 bits that start `at` bits after `bytes`. */
uint64_t load_bits(const uint8_t *bytes, uint64_t at, unsigned count, bool big_endian);

enum ctfread_kind number_kind(const struct ctfread_type *type);

/* Any fixed-length number but an integer of over 64 bits. */
struct ctfread_value number_at(const struct ctfread_type *type, const uint8_t *bytes, uint64_t at);

/* Such an integer, into (bits + 7) / 8 bytes with the highest first and the sign extended. */
void wide_number_at(const struct ctfread_type *type, const uint8_t *bytes, uint64_t at,
                    uint8_t *out);

/* The distance in bits between elements of this type. */
static inline uint64_t number_stride(const struct ctfread_type *type) {
  return ((uint64_t)type->bits + type->align - 1) & ~((uint64_t)type->align - 1);
}
