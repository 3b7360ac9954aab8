/* Tells harmless UTF-8 from the rest; see character.h. */
#include "tools/util/character.h"

#include "common/base/text.h"

/* Control characters, line separators, and what reverses the order of text. */
static bool steers_display(uint32_t code) {
  return code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

static char *put_code(char *to, char letter, uint32_t code) {
  to = mempcpy(to, (char[]){'\\', letter}, 2);
  for (int digits = letter == 'u' ? 4 : 2; digits-- > 0;)
    *to++ = "0123456789abcdef"[code >> 4 * digits & 15];
  return to;
}

size_t escape_character(char **to, const uint8_t *at, size_t left, enum style style) {
  static const char named[] = "\n\r\t\"\\", letters[] = "nrt\"\\";
  uint32_t code = *at;
  size_t length = code < 0x80 ? 1 : decode_utf8(at, left, &code);
  const char *known = length == 1 && code ? strchr(named, *at) : NULL;
  if (known && (code < ' ' || style != STYLE_SAFE))
    *to = mempcpy(*to, (char[]){'\\', letters[known - named]}, 2);
  else if (length && !steers_display(code))
    *to = mempcpy(*to, at, length);
  else if (length > 1 || style == STYLE_JSON)
    *to = put_code(*to, 'u', length ? code : 0xfffd);
  else
    *to = put_code(*to, 'x', *at);
  return length ? length : 1;
}
