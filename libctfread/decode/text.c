/* Turns the UTF-16 and UTF-32 strings of CTF 2 into UTF-8. */
#include "libctfread/decode/decoder.h"

#include "libctfread/model/utf8.h"

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00 };

size_t text_to_utf8(enum text_encoding encoding, const uint8_t *bytes, size_t size, char *out) {
  size_t unit = text_unit_size(encoding), used = 0;
  bool big_endian = encoding == TEXT_UTF16BE || encoding == TEXT_UTF32BE;
  for (size_t at = 0; at + unit <= size; at += unit) {
    uint32_t code = load_bits(bytes + at, 0, 8 * unit, big_endian);
    if (!code)
      break;
    if (unit == 2 && (code & ~0x3ffu) == HIGH_SURROGATE && at + 4 <= size) {
      uint32_t low = load_bits(bytes + at + 2, 0, 16, big_endian);
      if ((low & ~0x3ffu) == LOW_SURROGATE) {
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        at += 2;
      }
    }
    used += put_utf8(out + used, code);
  }
  return used;
}
