/* Users' text, made safe for a terminal, for JSON and for CSV. */
#include "tools/util/output.h"

enum style { STYLE_SAFE, STYLE_QUOTED, STYLE_JSON };

/* The length of the UTF-8 character at `at`, which is not ASCII; 0 if it is malformed. */
static size_t decode_utf8(const uint8_t *at, size_t left, uint32_t *code) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  size_t length = *at >= 0xf8 ? 0 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc0 ? 2 : 0;
  if (!length || length > left)
    return 0;
  *code = *at & (0x7f >> length);
  for (size_t i = 1; i < length; i++) {
    if ((at[i] & 0xc0) != 0x80)
      return 0;
    *code = *code << 6 | (at[i] & 0x3f);
  }
  bool valid = *code >= least[length] && *code <= 0x10ffff && (*code & ~0x7ffu) != 0xd800;
  return valid ? length : 0;
}

/* The second set of control characters, line separators, and what reverses the order of text. */
static bool steers_display(uint32_t code) {
  return code < 0xa0 || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static void out_code(struct output *out, const char *prefix, uint32_t code, int digits) {
  out_text(out, prefix);
  while (digits-- > 0)
    out_char(out, "0123456789abcdef"[code >> 4 * digits & 15]);
}

static void out_ascii(struct output *out, char c, enum style style) {
  static const char plain[] = "\n\r\t\"\\", letters[] = "nrt\"\\";
  const char *known = c ? strchr(plain, c) : NULL;
  if (known && (c < ' ' || style != STYLE_SAFE))
    out_bytes(out, (char[]){'\\', letters[known - plain]}, 2);
  else if (known)
    out_char(out, c);
  else if (style == STYLE_JSON)
    out_code(out, "\\u", c, 4);
  else
    out_code(out, "\\x", c, 2);
}

/* Writes one character that is not plain, and returns its length. */
static size_t out_special(struct output *out, const uint8_t *at, size_t left, enum style style) {
  uint32_t code;
  if (*at < 0x80) {
    out_ascii(out, (char)*at, style);
    return 1;
  }
  size_t length = decode_utf8(at, left, &code);
  if (!length && style == STYLE_JSON)
    out_text(out, "\\ufffd");
  else if (!length)
    out_code(out, "\\x", *at, 2);
  else if (steers_display(code))
    out_code(out, "\\u", code, 4);
  else
    out_bytes(out, at, length);
  return length ? length : 1;
}

static inline bool is_plain(uint8_t c) {
  static const bool plain[256] = {[' '] = 1, ['!'] = 1, ['#' ... '['] = 1, [']' ... '~'] = 1};
  return plain[c];
}

/* The same for eight bytes at once: a byte's top bit ends up set if it is not plain. */
static inline bool all_plain(uint64_t word) {
  const uint64_t ones = 0x0101010101010101;
  uint64_t flags = word | (word + ones) | (word - ones * ' ') | ((word ^ ones * '"') - ones) |
                   ((word ^ ones * '\\') - ones);
  return !(flags & ones * 0x80);
}

/* Copies plain bytes while there are some, and returns how many. */
static inline size_t copy_plain(char *to, const uint8_t *from, size_t size) {
  size_t done = 0;
  while (size >= 8 && done < size) {
    size_t at = done + 8 <= size ? done : size - 8; /* The last word may overlap. */
    uint64_t word;
    memcpy(&word, from + at, 8);
    if (!all_plain(word))
      break;
    memcpy(to + at, &word, 8);
    done = at + 8;
  }
  for (; done < size && is_plain(from[done]); done++)
    to[done] = (char)from[done];
  return done;
}

static inline void out_escaped(struct output *out, const char *text, size_t length,
                               enum style style) {
  const uint8_t *at = (const uint8_t *)text;
  while (length) {
    size_t piece = length < OUTPUT_ROOM ? length : OUTPUT_ROOM;
    size_t done = copy_plain(out_room(out, piece), at, piece);
    out->at += done;
    if (done < piece)
      done += out_special(out, at + done, length - done, style);
    at += done;
    length -= done;
  }
}

void out_safe(struct output *out, const char *text, size_t length) {
  out_escaped(out, text, length, STYLE_SAFE);
}

void out_safe_text(struct output *out, const char *text) {
  out_safe(out, text, strlen(text));
}

/* In double quotes. Most strings are short and plain, and need no more than one copy. */
static inline void out_string(struct output *out, const char *text, size_t length,
                              enum style style) {
  size_t most = length < OUTPUT_ROOM - 1 ? length : OUTPUT_ROOM - 1;
  char *at = out_room(out, 1 + most);
  *at = '"';
  size_t done = copy_plain(at + 1, (const uint8_t *)text, most);
  out->at = at + 1 + done;
  if (done < length)
    out_escaped(out, text + done, length - done, style);
  out_char(out, '"');
}

void out_quoted(struct output *out, const char *text, size_t length) {
  out_string(out, text, length, STYLE_QUOTED);
}

void out_json(struct output *out, const char *text, size_t length) {
  out_string(out, text, length, STYLE_JSON);
}

/* Spreadsheets pass over blanks before they look for a formula. */
static bool looks_like_formula(const char *text, size_t length) {
  while (length > 1 && *text == ' ')
    text++, length--;
  return length && *text && strchr("=+-@", *text);
}

void out_csv(struct output *out, const char *text, size_t length) {
  out_char(out, '"');
  if (looks_like_formula(text, length))
    out_char(out, '\'');
  for (const char *quote; length && (quote = memchr(text, '"', length));) {
    out_safe(out, text, quote - text);
    out_text(out, "\"\"");
    length -= quote + 1 - text;
    text = quote + 1;
  }
  out_safe(out, text, length);
  out_char(out, '"');
}
