/* Builds text without malloc, locale or locks, so that signal handlers and forked children can. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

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
