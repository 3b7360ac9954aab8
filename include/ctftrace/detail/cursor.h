/* Lays values out in a payload. A serializer goes over its fields twice with the same calls: first
 * to measure, then to write. Formats are constants there, so all but the stores folds away. */
#ifndef CTFTRACE_CURSOR_H
#define CTFTRACE_CURSOR_H

#include "../declaration.h"
#include "record.h"

#define CTFTRACE_NATIVE_BIG_ (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
/* A size that no ring takes, so the event is counted as lost. Adding to it cannot overflow. */
#define CTFTRACE_TOO_LARGE_ (SIZE_MAX / 4)
/* Of one field. Where size_t has 32 bits, the sum of 32 such fields must still fit. */
#define CTFTRACE_MOST_BYTES_ (SIZE_MAX / 64 < INT32_MAX ? SIZE_MAX / 64 : (size_t)INT32_MAX)
/* Whether the payload holds a value just as the program does, on the next byte. */
#define CTFTRACE_IS_PLAIN_(format) \
  (!((format) &                    \
     (CTFTRACE_F_ALIGN_ | CTFTRACE_F_NOT_NUMBER_ | CTFTRACE_F_CONVERT_ | CTFTRACE_F_PACKED_)))

/* What measuring found in the strings of one top-level field. Writing keeps to it. */
struct ctftrace_tally {
  size_t bytes, strings;
};

struct ctftrace_cursor {
  unsigned char *payload;
  size_t at;      /* The bytes in use, with one that is partly filled. */
  unsigned spare; /* The unused bits of the last of them. */
  unsigned known; /* The metadata knows the position modulo this many bits. */
  unsigned depth; /* Of structures. */
  unsigned flat;  /* How many of those hold strings. Inside one, nothing is aligned. */
  int big;        /* The byte order of the last byte's bits. */
  int writing;
  struct ctftrace_tally tally;
};

CTFTRACE_FOLDED_ void ctftrace_rewind_(struct ctftrace_cursor *cursor, unsigned char *payload,
                                       int writing) {
  cursor->payload = payload;
  cursor->at = cursor->tally.bytes = cursor->tally.strings = 0;
  cursor->spare = cursor->depth = cursor->flat = 0;
  cursor->known = 64;
  cursor->big = CTFTRACE_NATIVE_BIG_;
  cursor->writing = writing;
}

/* Moves to the next whole byte. */
CTFTRACE_FOLDED_ void ctftrace_end_bits_(struct ctftrace_cursor *cursor) {
  cursor->spare = 0;
  cursor->big = CTFTRACE_NATIVE_BIG_;
  cursor->known = (cursor->known + 7) & ~7U;
}

/* Moves to a multiple of `mask` + 1 bytes, and returns that alignment in bits. */
CTFTRACE_FOLDED_ unsigned ctftrace_align_(struct ctftrace_cursor *cursor, unsigned mask) {
  size_t end = (cursor->at + mask) & ~(size_t)mask;
  for (size_t i = cursor->at; cursor->writing && i < end; i++)
    cursor->payload[i] = 0;
  cursor->at = end;
  ctftrace_end_bits_(cursor);
  if (cursor->known < 8 * (mask + 1))
    cursor->known = 8 * (mask + 1);
  return 8 * (mask + 1);
}

CTFTRACE_FOLDED_ int ctftrace_is_big_(uint32_t format) {
  return CTFTRACE_NATIVE_BIG_ ? !(format & CTFTRACE_F_LITTLE_) : !!(format & CTFTRACE_F_BIG_);
}

/* Moves to where a value starts, and returns the alignment in bits that the metadata must give. */
CTFTRACE_FOLDED_ unsigned ctftrace_place_(struct ctftrace_cursor *cursor, uint32_t format) {
  unsigned mask = cursor->flat ? 0 : CTFTRACE_ALIGN_(format), alignment = 1;
  if (!(format & CTFTRACE_F_PACKED_))
    return ctftrace_align_(cursor, mask);
  /* Readers refuse a change of byte order inside a byte. */
  if (cursor->big != ctftrace_is_big_(format))
    alignment = ctftrace_align_(cursor, 0);
  if (format & CTFTRACE_F_UNIT_) {
    unsigned unit = 8 * (mask + 1);
    size_t used = (8 * cursor->at - cursor->spare) % unit;
    if (!cursor->flat && (cursor->known < unit || used + CTFTRACE_BITS_(format) > unit))
      alignment = ctftrace_align_(cursor, mask);
  } else if (format & CTFTRACE_F_SINGLE_) {
    alignment = ctftrace_align_(cursor, mask);
  }
  cursor->big = ctftrace_is_big_(format);
  return alignment;
}

/* In every function that takes a value by its address, NULL stands for zeros. */
CTFTRACE_FOLDED_ void ctftrace_put_bytes_(struct ctftrace_cursor *cursor, const void *bytes,
                                          size_t size) {
  ctftrace_end_bits_(cursor);
  if (cursor->writing && bytes)
    __builtin_memcpy(cursor->payload + cursor->at, bytes, size);
  else if (cursor->writing)
    __builtin_memset(cursor->payload + cursor->at, 0, size);
  cursor->at += size;
}

CTFTRACE_FOLDED_ void ctftrace_put_bits_(struct ctftrace_cursor *cursor, uint64_t value,
                                         unsigned bits) {
  unsigned spare = cursor->spare;
  unsigned more = (bits + 7 - spare) / 8;
  if (cursor->writing) {
    unsigned char *to = cursor->payload + cursor->at;
    value <<= 64 - bits;
    if (cursor->big) {
      if (spare)
        to[-1] |= (unsigned char)(value >> (64 - spare));
      for (unsigned i = 0; i < more; i++)
        to[i] = (unsigned char)(value << (spare + 8 * i) >> 56);
    } else {
      value >>= 64 - bits;
      if (spare)
        to[-1] |= (unsigned char)(value << (8 - spare));
      for (unsigned i = 0; i < more; i++)
        to[i] = (unsigned char)(value >> (spare + 8 * i));
    }
  }
  cursor->at += more;
  cursor->spare = (spare - bits) % 8;
}

/* The codecs. Each puts one value, of which the program holds `size` bytes at `value`. */

CTFTRACE_FOLDED_ void ctftrace_put_number_(struct ctftrace_cursor *cursor, const void *value,
                                           size_t size, uint32_t format) {
  uint64_t number = 0;
  ctftrace_place_(cursor, format);
  if (cursor->writing && value)
    __builtin_memcpy((char *)&number + (CTFTRACE_NATIVE_BIG_ ? 8 - size : 0), value, size);
  if (format & CTFTRACE_F_PACKED_) {
    ctftrace_put_bits_(cursor, number, CTFTRACE_BITS_(format));
    return;
  }
  if (format & CTFTRACE_F_CONVERT_ && ctftrace_is_big_(format) != CTFTRACE_NATIVE_BIG_)
    number = __builtin_bswap64(number) >> (64 - 8 * size);
  ctftrace_put_bytes_(cursor, (char *)&number + (CTFTRACE_NATIVE_BIG_ ? 8 - size : 0), size);
}

CTFTRACE_FOLDED_ void ctftrace_enter_(struct ctftrace_cursor *cursor, uint32_t format) {
  cursor->known = ctftrace_place_(cursor, format);
  cursor->depth++;
  cursor->flat += !!(format & CTFTRACE_F_TEXT_);
}

CTFTRACE_FOLDED_ void ctftrace_leave_(struct ctftrace_cursor *cursor, uint32_t format) {
  ctftrace_end_bits_(cursor);
  cursor->known = 8;
  cursor->depth--;
  cursor->flat -= !!(format & CTFTRACE_F_TEXT_);
}

/* No reader takes a float wider than 64 bits. So this is a structure of the nearest double, and of
 * the value's own bits from the lowest up: mantissa, exponent and sign. */
CTFTRACE_FOLDED_ void ctftrace_put_long_double_(struct ctftrace_cursor *cursor, const void *value,
                                                size_t size, uint32_t format) {
  unsigned exact = __LDBL_MANT_DIG__ == 64 ? 10 : __LDBL_MANT_DIG__ == 113 ? 16 : 0;
  unsigned char bytes[16] = {0};
  double nearest = value ? (double)*(const long double *)value : 0;
  for (unsigned i = 0; value && i < exact; i++)
    bytes[i] = ((const unsigned char *)value)[CTFTRACE_NATIVE_BIG_ ? size - 1 - i : i];
  ctftrace_enter_(cursor, format);
  ctftrace_put_bytes_(cursor, &nearest, sizeof nearest);
  ctftrace_put_bytes_(cursor, bytes, exact);
  ctftrace_leave_(cursor, format);
}

/* The format of a sequence's length. The elements start right after it, since readers disagree on
 * whether an empty sequence is aligned. */
CTFTRACE_FOLDED_ uint32_t ctftrace_length_format_(const struct ctftrace_cursor *cursor,
                                                  uint32_t format) {
  unsigned mask = cursor->flat ? 0 : CTFTRACE_ALIGN_(format);
  return (mask == 7 ? 64 : 32) | mask << CTFTRACE_ALIGN_SHIFT_;
}

/* Returns `count`; or 0 if so many elements could never be written, and the event is lost. */
CTFTRACE_FOLDED_ size_t ctftrace_fitting_(struct ctftrace_cursor *cursor, size_t count,
                                          size_t size) {
  if (CTFTRACE_LIKELY_(count <= CTFTRACE_MOST_BYTES_ / size))
    return count;
  if (!cursor->writing)
    cursor->at = CTFTRACE_TOO_LARGE_;
  return 0;
}

/* Writes a sequence's length, and returns how many elements of `size` bytes are to follow. */
CTFTRACE_FOLDED_ size_t ctftrace_begin_sequence_(struct ctftrace_cursor *cursor, size_t count,
                                                 size_t size, uint32_t format) {
  uint32_t length_format = ctftrace_length_format_(cursor, format), narrow = (uint32_t)count;
  uint64_t wide = count;
  if (CTFTRACE_BITS_(length_format) == 64)
    ctftrace_put_number_(cursor, &wide, sizeof wide, length_format);
  else
    ctftrace_put_number_(cursor, &narrow, sizeof narrow, length_format);
  ctftrace_place_(cursor, format);
  return ctftrace_fitting_(cursor, count, size);
}

CTFTRACE_FOLDED_ void ctftrace_end_sequence_(struct ctftrace_cursor *cursor, uint32_t format) {
  cursor->known = format & CTFTRACE_F_PACKED_ ? 1 : 8;
}

/* Ends the measuring of a top-level field. */
CTFTRACE_FOLDED_ struct ctftrace_tally ctftrace_take_tally_(struct ctftrace_cursor *cursor) {
  struct ctftrace_tally tally = cursor->tally;
  cursor->tally.bytes = cursor->tally.strings = 0;
  return tally;
}

#endif
