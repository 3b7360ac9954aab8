/* Builds text without malloc; see text.h. */
#include "common/base/text.h"

#include "common/base/sys.h"

struct text text_in(char *array, size_t size) {
  array[0] = 0;
  return (struct text){.bytes = array, .capacity = size, .fixed = true};
}

void text_free(struct text *text) {
  if (!text->fixed)
    pages_free(text->bytes, text->capacity);
  *text = (struct text){0};
}

void text_cut(struct text *text, size_t length) {
  if (text->bytes && length <= text->length) {
    text->length = length;
    text->bytes[length] = 0;
    text->failed = false;
  }
}

static void grow(struct text *text, size_t needed) {
  size_t capacity = text->capacity ? text->capacity : 16384;
  while (capacity < needed && capacity < SIZE_MAX / 2)
    capacity *= 2;
  char *bytes = pages_alloc(capacity);
  if (!bytes)
    return;
  if (text->bytes)
    memcpy(bytes, text->bytes, text->length);
  pages_free(text->bytes, text->capacity);
  text->bytes = bytes;
  text->capacity = capacity;
}

void text_add_bytes(struct text *text, const void *bytes, size_t size) {
  if (text->failed)
    return;
  if (size >= text->capacity - text->length && !text->fixed)
    grow(text, text->length + size + 1);
  if (size >= text->capacity - text->length) {
    text->failed = true;
    size = text->capacity ? text->capacity - text->length - 1 : 0;
  }
  if (!text->bytes)
    return;
  if (size)
    memcpy(text->bytes + text->length, bytes, size);
  text->length += size;
  text->bytes[text->length] = 0;
}

void text_add(struct text *text, const char *string) {
  text_add_bytes(text, string, strlen(string));
}

static void add_number(struct text *text, unsigned long long value, unsigned base, unsigned width) {
  char digits[24];
  size_t at = sizeof digits;
  do {
    digits[--at] = "0123456789abcdef"[value % base];
    value /= base;
  } while (value || (at && sizeof digits - at < width));
  text_add_bytes(text, digits + at, sizeof digits - at);
}

void text_vformat(struct text *text, const char *format, va_list arguments) {
  for (;; format++) {
    size_t plain = strchrnul(format, '%') - format;
    text_add_bytes(text, format, plain);
    format += plain;
    if (!*format++)
      return;

    unsigned width = 0, longs = 0;
    size_t precision = SIZE_MAX;
    for (; *format >= '0' && *format <= '9'; format++)
      width = width * 10 + *format - '0';
    if (format[0] == '.' && format[1] == '*') {
      precision = va_arg(arguments, int);
      format += 2;
    }
    for (; *format == 'l' || *format == 'z'; format++)
      longs++;
    bool is_wide = longs * sizeof(long) >= sizeof(long long);

    if (*format == 's') {
      const char *string = va_arg(arguments, const char *);
      text_add_bytes(text, string,
                     precision == SIZE_MAX ? strlen(string) : strnlen(string, precision));
    } else if (*format == 'c') {
      text_add_bytes(text, &(char){(char)va_arg(arguments, int)}, 1);
    } else if (*format == 'd') {
      long long value = is_wide ? va_arg(arguments, long long) : (long long)va_arg(arguments, int);
      text_add_bytes(text, "-", value < 0);
      add_number(text, value < 0 ? -(unsigned long long)value : (unsigned long long)value, 10,
                 width);
    } else if (*format == 'u' || *format == 'x') {
      unsigned long long value = is_wide ? va_arg(arguments, unsigned long long)
                                         : (unsigned long long)va_arg(arguments, unsigned);
      add_number(text, value, *format == 'u' ? 10 : 16, width);
    } else if (*format) {
      text_add_bytes(text, format, 1);
    } else {
      return;
    }
  }
}

void text_format(struct text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_vformat(text, format, arguments);
  va_end(arguments);
}

bool format_into(char *array, size_t size, const char *format, ...) {
  struct text text = text_in(array, size);
  va_list arguments;
  va_start(arguments, format);
  text_vformat(&text, format, arguments);
  va_end(arguments);
  return !text.failed;
}

/* The length of the printable UTF-8 character at `at`, or 0. */
static size_t printable_length(const unsigned char *at) {
  if (*at < 0x80)
    return *at >= ' ' && *at != 0x7f;
  uint32_t code;
  size_t length = decode_utf8(at, SIZE_MAX, &code);
  return length && code >= 0xa0 ? length : 0;
}

void text_add_quoted(struct text *text, const char *string) {
  text_add(text, "\"");
  while (*string) {
    size_t length = printable_length((const unsigned char *)string);
    text_add(text, *string == '"' || *string == '\\' ? "\\" : "");
    text_add_bytes(text, length ? string : "?", length ? length : 1);
    string += length ? length : 1;
  }
  text_add(text, "\"");
}

void text_add_file_name(struct text *text, const char *name) {
  const char *end = name + strnlen(name, 100);
  text_add(text, *name ? "" : "program");
  for (const char *at = name; at < end;) {
    size_t length = printable_length((const unsigned char *)at);
    bool plain = length && !strchr("/\\ \"'`$*?<>|&;:", *at) && (at > name || !strchr(".-", *at));
    text_add_bytes(text, plain ? at : "_", plain ? length : 1);
    at += plain ? length : 1;
  }
}
