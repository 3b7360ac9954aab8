/* Puts strings in a payload. Another thread may change a string between measuring and writing, and
 * a NUL in the wrong place would shift every later event. So a field always takes the size that was
 * measured, each byte is checked after its only read, and a NUL becomes CTFTRACE_SUBSTITUTE. */
#ifndef CTFTRACE_TEXT_H
#define CTFTRACE_TEXT_H

#include "cursor.h"

#define CTFTRACE_SUBSTITUTE 0x1a  /* ASCII's SUB */
#define CTFTRACE_TO_NUL_ SIZE_MAX /* In place of a length. */

typedef signed char ctftrace_16_bytes_ __attribute__((vector_size(16), may_alias, aligned(1)));
typedef uint32_t ctftrace_4_bytes_ __attribute__((may_alias, aligned(1)));
typedef uint64_t ctftrace_halves_ __attribute__((vector_size(16)));

/* In place, because 32-bit x86 warns of a vector that is passed by value. */
CTFTRACE_INLINE_ void ctftrace_replace_nul_(ctftrace_halves_ *halves) {
  ctftrace_16_bytes_ bytes = (ctftrace_16_bytes_)*halves;
  *halves = (ctftrace_halves_)(bytes | ((ctftrace_16_bytes_)(bytes == 0) & CTFTRACE_SUBSTITUTE));
}

CTFTRACE_INLINE_ void ctftrace_copy_16_(unsigned char *to, const char *from) {
  ctftrace_16_bytes_ bytes = *(const volatile ctftrace_16_bytes_ *)from;
  ctftrace_halves_ halves = (ctftrace_halves_)bytes;
  ctftrace_replace_nul_(&halves);
  *(ctftrace_16_bytes_ *)to = (ctftrace_16_bytes_)halves;
}

/* Copies `length` bytes and ends them. The first and the last piece overlap, so that nothing is
 * read outside the string. */
static CTFTRACE_SHARED_ void ctftrace_copy_string_(unsigned char *to, const char *from,
                                                   size_t length) {
  __asm__("" : "+r"(from)); /* Or the compiler warns of branches that a short array never takes. */
  if (length >= 16) {
    for (size_t i = 0; i < length - 16; i += 16)
      ctftrace_copy_16_(to + i, from + i);
    ctftrace_copy_16_(to + length - 16, from + length - 16);
  } else if (length >= 8) {
    ctftrace_halves_ ends = {*(const volatile ctftrace_8_bytes_ *)from,
                             *(const volatile ctftrace_8_bytes_ *)(from + length - 8)};
    ctftrace_replace_nul_(&ends);
    *(ctftrace_8_bytes_ *)to = ends[0];
    *(ctftrace_8_bytes_ *)(to + length - 8) = ends[1];
  } else if (length >= 4) {
    ctftrace_halves_ ends = {*(const volatile ctftrace_4_bytes_ *)from,
                             *(const volatile ctftrace_4_bytes_ *)(from + length - 4)};
    ctftrace_replace_nul_(&ends);
    *(ctftrace_4_bytes_ *)to = (uint32_t)ends[0];
    *(ctftrace_4_bytes_ *)(to + length - 4) = (uint32_t)ends[1];
  } else {
    for (size_t i = 0; i < length; i++) {
      unsigned char byte = ((const volatile unsigned char *)from)[i];
      to[i] = byte ? byte : CTFTRACE_SUBSTITUTE;
    }
  }
  to[length] = 0;
}

/* The length of a string that is cut at `limit` bytes, but not inside a UTF-8 character. */
static CTFTRACE_SHARED_ size_t ctftrace_bounded_length_(const char *text, size_t length,
                                                        size_t limit) {
  if (length == CTFTRACE_TO_NUL_) {
    /* The compiler must not judge the limit by the size of the caller's array. */
    __asm__("" : "+r"(text));
    const char *end = (const char *)__builtin_memchr(text, 0, limit);
    length = end ? (size_t)(end - text) : limit;
  }
  if (length < limit)
    return length;
  for (size_t tail = 1; tail <= 3 && tail <= limit; tail++) {
    unsigned char byte = (unsigned char)text[limit - tail];
    if ((byte & 0xc0) != 0x80)
      return byte >= (unsigned char)(0xff00 >> (tail + 1)) ? limit - tail : limit;
  }
  return limit;
}

CTFTRACE_FOLDED_ size_t ctftrace_string_length_(const char *text, size_t length, size_t limit) {
  if (CTFTRACE_UNLIKELY_(!text))
    return 0;
  if (limit)
    return ctftrace_bounded_length_(text, length, limit);
  return length == CTFTRACE_TO_NUL_ ? __builtin_strlen(text) : length;
}

/* The strings inside a structure or an array have no place to keep their lengths: they share their
 * field's tally, and the last one takes all that is `left` of it. Returns how much this one took.
 */
static CTFTRACE_SHARED_ size_t ctftrace_copy_from_tally_(unsigned char *to, const char *text,
                                                         size_t length, size_t limit, size_t left,
                                                         int is_last) {
  length = ctftrace_string_length_(text, length, limit);
  length = length < left ? length : left;
  ctftrace_copy_string_(to, text, length);
  if (is_last && length < left) {
    __builtin_memset(to + length, CTFTRACE_SUBSTITUTE, left - length);
    to[left] = 0;
  }
  return is_last ? left : length;
}

CTFTRACE_FOLDED_ void ctftrace_pass_string_(struct ctftrace_cursor *cursor, size_t length) {
  cursor->at += length + 1;
  cursor->known = 8;
  ctftrace_end_bits_(cursor);
}

/* A `limit` of 0 is none. */
CTFTRACE_FOLDED_ void ctftrace_put_string_(struct ctftrace_cursor *cursor, const char *text,
                                           size_t length, size_t limit) {
  size_t taken = cursor->tally.bytes;
  if (!cursor->writing) {
    taken = ctftrace_string_length_(text, length, limit);
    cursor->tally.bytes += taken;
    cursor->tally.strings++;
  } else if (!cursor->depth) {
    ctftrace_copy_string_(cursor->payload + cursor->at, text, taken);
  } else {
    taken = ctftrace_copy_from_tally_(cursor->payload + cursor->at, text, length, limit, taken,
                                      !--cursor->tally.strings);
    cursor->tally.bytes -= taken;
  }
  ctftrace_pass_string_(cursor, taken);
}

CTFTRACE_FOLDED_ void ctftrace_put_sized_string_(struct ctftrace_cursor *cursor, const char *text,
                                                 size_t length) {
  ctftrace_put_string_(cursor, text, ctftrace_fitting_(cursor, text ? length : 0, 1), 0);
}

/* The codec of a string in an array or a sequence. */
CTFTRACE_FOLDED_ void ctftrace_put_string_item_(struct ctftrace_cursor *cursor, const void *value,
                                                size_t size, uint32_t format) {
  const char *text = value ? *(const char *const volatile *)value : (const char *)NULL;
  (void)size, (void)format;
  cursor->depth++;
  ctftrace_put_string_(cursor, text, CTFTRACE_TO_NUL_, 0);
  cursor->depth--;
}

/* Text in exactly `size` bytes, filled up with NULs. */
CTFTRACE_FOLDED_ void ctftrace_put_chars_(struct ctftrace_cursor *cursor, const char *text,
                                          size_t length, size_t size) {
  length = cursor->writing ? ctftrace_string_length_(text, length, size) : 0;
  __asm__("" : "+r"(text));
  ctftrace_put_bytes_(cursor, text, length);
  ctftrace_put_bytes_(cursor, (const char *)NULL, size - length);
}

#endif
