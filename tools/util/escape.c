/* Users' text, made safe for a terminal, for JSON and for CSV. */
#include "tools/util/output.h"

#include "tools/util/character.h"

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
    if (done < piece) {
      out_room(out, ESCAPED_MAX);
      done += escape_character(&out->at, at + done, length - done, style);
    }
    at += done;
    length -= done;
  }
}

size_t text_width(const char *text, size_t length) {
  size_t width = 0;
  for (size_t i = 0; i < length; i++)
    width += (text[i] & 0xc0) != 0x80;
  return width;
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
