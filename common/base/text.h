/* Builds text without malloc, locale or locks, so that signal handlers and forked children can. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* All zeros is an empty text that grows in pages of its own. Once anything has been added,
 * `bytes` ends in a NUL. */
struct text {
  char *bytes;
  size_t length, capacity;
  bool fixed;  /* It lives in the caller's array, and cannot grow. */
  bool failed; /* Something did not fit, and the text is cut there. */
};

/* A text in the caller's array. */
struct text text_in(char *array, size_t size);
void text_free(struct text *text);
void text_cut(struct text *text, size_t length);

void text_add_bytes(struct text *text, const void *bytes, size_t size);
void text_add(struct text *text, const char *string);

/* Any bytes as a string literal of valid, printable UTF-8; others become `?`. */
void text_add_quoted(struct text *text, const char *string);
/* Any bytes as at most about 100 of a visible file name that a shell takes unquoted. */
void text_add_file_name(struct text *text, const char *name);

/* Knows %s %.*s %c %d %u %x and %%, with a zero-padded width, and the sizes l, ll and z. */
__attribute__((format(printf, 2, 3))) void text_format(struct text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void text_vformat(struct text *text, const char *format,
                                                        va_list arguments);

/* Formats into an array, and returns whether all of it fitted. */
__attribute__((format(printf, 3, 4))) bool format_into(char *array, size_t size, const char *format,
                                                       ...);

/* Moves `*at` past the prefix, if the text starts with it. */
static inline bool skip_prefix(const char **at, const char *prefix) {
  bool found = !strncmp(*at, prefix, strlen(prefix));
  *at += found ? strlen(prefix) : 0;
  return found;
}

static inline bool starts_with(const char *text, const char *prefix) {
  return skip_prefix(&text, prefix);
}

/* The length of the UTF-8 character at `at`, which is not ASCII; 0 if it is malformed. */
static inline size_t decode_utf8(const uint8_t *at, size_t left, uint32_t *code) {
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
