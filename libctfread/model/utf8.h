/* Writes one character as UTF-8. */
#ifndef LIBCTFREAD_MODEL_UTF8_H
#define LIBCTFREAD_MODEL_UTF8_H

#include <stddef.h>
#include <stdint.h>

/* Returns the bytes used, at most 4. What is no character becomes U+FFFD. */
static inline size_t put_utf8(char *out, uint32_t code) {
  static const uint8_t lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
  if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
    code = 0xfffd;
  size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  for (size_t i = size - 1; i > 0; i--, code >>= 6)
    out[i] = (char)(0x80 | (code & 0x3f));
  out[0] = (char)(lead[size] | code);
  return size;
}

#endif
