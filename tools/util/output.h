/* Buffered output, with numbers and escaped text. A failed write ends the command with a message; a
 * closed pipe ends it quietly. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { OUTPUT_ROOM = 4096 }; /* The most that out_room() can promise. */

struct output {
  char *at, *end, *buffer;
  int fd;
  const char *name;
  bool colour; /* It is a terminal, and NO_COLOR is not set. */
};

/* To a new file, or to standard output if `path` is NULL or "-". */
void out_open(struct output *out, const char *path);
/* To memory: the text is from `buffer` to `at`, until out_close(). */
void out_open_memory(struct output *out);
void out_flush(struct output *out);
void out_close(struct output *out);

/* Of what is in the buffer, which for an output to memory is the whole text. */
static inline size_t out_length(const struct output *out) {
  return out->at - out->buffer;
}

static inline void out_clear(struct output *out) {
  out->at = out->buffer;
}

void out_make_room(struct output *out);
void out_long_bytes(struct output *out, const void *bytes, size_t size);

/* Where up to `size` bytes may be written; then set out->at to their end. */
static inline char *out_room(struct output *out, size_t size) {
  if (__builtin_expect((size_t)(out->end - out->at) < size, 0))
    out_make_room(out);
  return out->at;
}

static inline void out_char(struct output *out, char c) {
  *out_room(out, 1) = c;
  out->at++;
}

static inline void out_bytes(struct output *out, const void *bytes, size_t size) {
  if (__builtin_expect((size_t)(out->end - out->at) < size, 0)) {
    out_long_bytes(out, bytes, size);
    return;
  }
  memcpy(out->at, bytes, size);
  out->at += size;
}

/* Our own text, as it is. */
static inline void out_text(struct output *out, const char *text) {
  out_bytes(out, text, strlen(text));
}

void out_format(struct output *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

enum colour { COLOUR_OFF, COLOUR_BOLD, COLOUR_DIM, COLOUR_NAME, COLOUR_FIELD, COLOUR_ALERT };
bool wants_colour(int fd);
/* Does nothing unless out->colour is set. */
void out_colour(struct output *out, enum colour colour);

/* Numbers (number.c) */

void out_unsigned(struct output *out, uint64_t value);
void out_signed(struct output *out, int64_t value);
void out_hex(struct output *out, uint64_t value); /* 0x1f */
/* Digits enough to read back the same value; nan, inf or -inf. */
void out_double(struct output *out, double value);
void out_float(struct output *out, float value);
bool is_whole(long double value); /* And its size fits in 64 bits. */
/* JSON has no such numbers, so they become the strings "NaN", "Infinity" and "-Infinity". */
void out_json_double(struct output *out, double value);
/* RFC 3339 in UTC: 2024-05-01T12:00:00.000000000Z */
void out_time(struct output *out, int64_t ns);
/* In the local time zone: 2024-05-01 14:00:00.000000000 */
void out_local_time(struct output *out, int64_t ns);

/* Users' text (escape.c) */

/* The characters in a text of UTF-8. */
size_t text_width(const char *text, size_t length);

/* For a terminal: control characters, and bytes that are not UTF-8, become \n, \x1b and so on. */
void out_safe(struct output *out, const char *text, size_t length);
void out_safe_text(struct output *out, const char *text);
/* The same in double quotes, with quotes and backslashes escaped too. */
void out_quoted(struct output *out, const char *text, size_t length);
/* A JSON string with its quotes, valid for any bytes: those that are not UTF-8 become U+FFFD. */
void out_json(struct output *out, const char *text, size_t length);
/* A CSV cell that no spreadsheet takes for a formula. */
void out_csv(struct output *out, const char *text, size_t length);
