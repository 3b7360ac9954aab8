/* Numbers of any width and byte order, at any bit. */
#include "libctfread/decode/number.h"

#include <math.h>

uint64_t load_bits(const uint8_t *bytes, uint64_t at, unsigned count, bool big_endian) {
  bytes += at / 8;
  unsigned shift = at % 8;
  if (big_endian)
    return (load_big(bytes) << shift | (uint64_t)bytes[8] >> (8 - shift)) >> (64 - count);
  uint64_t ninth = shift ? (uint64_t)bytes[8] << (64 - shift) : 0;
  return (load_little(bytes) >> shift | ninth) & low_bits(count);
}

static uint64_t reverse(uint64_t value, unsigned count) {
  uint64_t reversed = 0;
  for (unsigned i = 0; i < count; i++)
    reversed = reversed << 1 | (value >> i & 1);
  return reversed;
}

/* `count` bits of a number, from the one that is worth 2^`lowest` upwards. */
static uint64_t part_of(const struct ctfread_type *type, const uint8_t *bytes, uint64_t at,
                        unsigned lowest, unsigned count) {
  if (!count)
    return 0;
  bool highest_first = type->big_endian != type->reversed_bits;
  at += highest_first ? type->bits - lowest - count : lowest;
  uint64_t part = load_bits(bytes, at, count, type->big_endian);
  return type->reversed_bits ? reverse(part, count) : part;
}

static unsigned at_most(unsigned value, unsigned limit) {
  return value < limit ? value : limit;
}

/* Any IEEE 754 layout, rounded to a double. */
static double unusual_float(const struct ctfread_type *type, const uint8_t *bytes, uint64_t at) {
  unsigned fraction_bits = type->mantissa_digits - 1;
  unsigned exponent_bits = type->bits - type->mantissa_digits;
  unsigned kept = at_most(fraction_bits, 63);
  uint64_t fraction = part_of(type, bytes, at, fraction_bits - kept, kept);
  uint64_t exponent = part_of(type, bytes, at, fraction_bits, exponent_bits);
  double magnitude = fraction ? NAN : INFINITY;
  if (exponent != low_bits(exponent_bits)) {
    double power = (double)(exponent ? exponent : 1) - (double)low_bits(exponent_bits - 1) - kept;
    power = power > 9999 ? 9999 : power < -9999 ? -9999 : power;
    magnitude = ldexp((double)(fraction | (uint64_t)(exponent != 0) << kept), (int)power);
  }
  return part_of(type, bytes, at, type->bits - 1, 1) ? -magnitude : magnitude;
}

static double float_at(const struct ctfread_type *type, const uint8_t *bytes, uint64_t at) {
  if (type->bits == 32 && type->mantissa_digits == 24)
    return (union {
             uint32_t bits;
             float value;
           }){part_of(type, bytes, at, 0, 32)}
        .value;
  if (type->bits == 64 && type->mantissa_digits == 53)
    return (struct ctfread_value){.u = part_of(type, bytes, at, 0, 64)}.f;
  return unusual_float(type, bytes, at);
}

enum ctfread_kind number_kind(const struct ctfread_type *type) {
  if (type->kind != TYPE_INTEGER)
    return type->kind == TYPE_FLOAT ? CTFREAD_FLOAT : CTFREAD_BOOL;
  if (type->bits > 64)
    return CTFREAD_WIDE;
  return type->is_signed ? CTFREAD_SIGNED : CTFREAD_UNSIGNED;
}

struct ctfread_value number_at(const struct ctfread_type *type, const uint8_t *bytes, uint64_t at) {
  struct ctfread_value value = {.type = type, .kind = number_kind(type)};
  if (type->kind == TYPE_FLOAT) {
    value.f = float_at(type, bytes, at);
  } else if (type->kind == TYPE_BOOL) {
    for (unsigned lowest = 0; lowest < type->bits; lowest += 64)
      value.u |= part_of(type, bytes, at, lowest, at_most(type->bits - lowest, 64)) != 0;
  } else {
    value.u = part_of(type, bytes, at, 0, type->bits);
    if (type->is_signed && value.u > low_bits(type->bits - 1))
      value.u |= ~low_bits(type->bits);
  }
  return value;
}

void wide_number_at(const struct ctfread_type *type, const uint8_t *bytes, uint64_t at,
                    uint8_t *out) {
  unsigned size = (type->bits + 7) / 8, top_bits = type->bits % 8;
  for (unsigned i = 0; i < size; i++)
    out[size - 1 - i] = part_of(type, bytes, at, 8 * i, at_most(type->bits - 8 * i, 8));
  if (type->is_signed && top_bits && out[0] >> (top_bits - 1))
    out[0] |= 0xff << top_bits;
}
