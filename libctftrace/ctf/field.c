/* Reads and writes the pieces of a description; see field.h. */
#include "libctftrace/ctf/field.h"

#include <string.h>

#include "common/format/classes.h"

enum { ATTRIBUTES_HEAD = 1 + 2 * 2, FIELD_HEAD = 3 * 8, LABEL_HEAD = 2 * 16 + 8 };

/* Any byte gives some digit: description_valid() judges the numbers, not their spelling. */
static unsigned hex_digit(char digit) {
  return ((digit & 15) + (digit >> 6 & 1) * 9) & 15;
}

static uint64_t read_hex(const char *digits, unsigned count) {
  uint64_t value = 0;
  for (unsigned i = 0; i < count; i++)
    value = value << 4 | hex_digit(digits[i]);
  return value;
}

static void write_hex(char *digits, uint32_t value) {
  for (unsigned i = 8; i--; value >>= 4)
    digits[i] = "0123456789abcdef"[value & 15];
}

static const char *after_word(const char *text) {
  const char *end = strchrnul(text, ' ');
  return end + !!*end;
}

struct bounds fields_of(const char *description) {
  const char *at = after_word(description);
  at = *at == '=' ? after_word(at) : at;
  return (struct bounds){at, at + strlen(at)};
}

struct attributes attributes_of(const char *description) {
  const char *at = after_word(description), *end = strchrnul(at, ' ');
  if (*at != '=' || end - at < ATTRIBUTES_HEAD)
    return (struct attributes){.query = {at, at}};
  return (struct attributes){read_hex(at + 1, 2), read_hex(at + 3, 2), {at + ATTRIBUTES_HEAD, end}};
}

bool field_next(struct bounds *fields, struct field *field) {
  if (fields->end - fields->at < FIELD_HEAD)
    return false;
  const char *body = fields->at + FIELD_HEAD;
  size_t body_size = read_hex(fields->at + 16, 8);
  if (body_size >= (size_t)(fields->end - body))
    return false;
  const char *name = body + body_size;
  const char *name_end = memchr(name, ' ', fields->end - name);
  if (!name_end)
    return false;
  *field = (struct field){.start = fields->at,
                          .format = read_hex(fields->at, 8),
                          .count = read_hex(fields->at + 8, 8),
                          .body = {body, name},
                          .name = {name, name_end}};
  fields->at = name_end + 1;
  return true;
}

bool label_next(struct bounds *labels, struct label *label) {
  if (labels->end - labels->at < LABEL_HEAD)
    return false;
  const char *text = labels->at + LABEL_HEAD;
  size_t size = read_hex(labels->at + 32, 8);
  if (size > (size_t)(labels->end - text))
    return false;
  *label =
      (struct label){read_hex(labels->at, 16), read_hex(labels->at + 16, 16), {text, text + size}};
  labels->at = text + size;
  return true;
}

bool fields_have(struct bounds fields, const char *name, size_t length) {
  for (struct field field; field_next(&fields, &field);)
    if (bounds_equal(field.name, name, length))
      return true;
  return false;
}

bool label_fits(uint32_t format, uint64_t low, uint64_t high) {
  unsigned top = (CTFTRACE_BITS_(format) - 1) & 63;
  uint64_t bias = format & CTFTRACE_F_SIGNED_ ? (uint64_t)1 << top : 0;
  return low + bias <= high + bias && !((high + bias) >> top >> 1);
}

static bool is_name_byte(unsigned char byte) {
  return byte == '_' || (byte >= '0' && byte <= '9') ||
         ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

bool event_name_valid(const char *name, size_t length, size_t limit) {
  const char *colon = memchr(name, ':', length);
  for (size_t i = 0; i < length; i++)
    if (!is_name_byte(name[i]) && !(name[i] & 0x80) && !strchr(":$.-~", name[i]))
      return false;
  return length < limit && colon && colon > name && colon < name + length - 1;
}

static void add_encoded(struct text *out, const char *text) {
  for (; *text; text++)
    if (is_name_byte(*text) || strchr("-./", *text))
      text_add_bytes(out, text, 1);
    else
      text_format(out, "%%%02x", (unsigned char)*text);
}

void attributes_add(struct text *out, unsigned kind, unsigned level, const char *file,
                    unsigned line, const char *format) {
  text_format(out, "=%02x%02x", kind & 0xff, level & 0xff);
  if (format) {
    text_add(out, "?" CLASS_FILE "=");
    add_encoded(out, file);
    text_format(out, "&" CLASS_LINE "=%u&" CLASS_FORMAT "=", line);
    add_encoded(out, format);
  }
  text_add(out, " ");
}

size_t field_begin(struct text *out) {
  size_t begin = out->length;
  text_format(out, "%024x", 0);
  return begin;
}

void field_end(struct text *out, size_t begin, uint32_t format, uint32_t count,
               struct bounds name) {
  if (out->failed)
    return;
  write_hex(out->bytes + begin, format);
  write_hex(out->bytes + begin + 8, count);
  write_hex(out->bytes + begin + 16, out->length - begin - FIELD_HEAD);
  for (const char *at = name.at; at < name.end; at++)
    if (is_name_byte(*at))
      text_add_bytes(out, at, 1);
    else
      text_format(out, "_%02x", (unsigned char)*at);
  text_add(out, " ");
}

const char *label_source_end(const char *source) {
  if (*source != '"') {
    const char *end = source + strcspn(source, ",()");
    while (end > source && (unsigned char)end[-1] <= ' ')
      end--;
    return end;
  }
  for (source++; *source != '"'; source++)
    if (!*source || (*source == '\\' && !*++source))
      return NULL;
  return source + 1;
}

static bool is_hex_digit(char byte) {
  return byte && strchr("0123456789abcdefABCDEF", byte);
}

static void add_utf8(struct text *out, uint32_t code) {
  unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  text_format(out, "%c", more ? (int)((0xff80 >> more | code >> 6 * more) & 0xff) : (int)code);
  while (more--)
    text_format(out, "%c", (int)(0x80 | (code >> 6 * more & 0x3f)));
}

/* Adds what the escape after a backslash stands for, and returns its end. */
static const char *add_escape(struct text *out, const char *at) {
  static const char letters[] = "abefnrtv", meanings[] = "\a\b\033\f\n\r\t\v";
  const char *letter = strchr(letters, *at);
  char first = *at++;
  uint32_t code = letter ? meanings[letter - letters] : first;
  if (first >= '0' && first <= '7') {
    code = first - '0';
    for (unsigned i = 1; i < 3 && *at >= '0' && *at <= '7'; i++)
      code = code * 8 + *at++ - '0';
  } else if (first == 'x' || first == 'u' || first == 'U') {
    code = 0;
    for (unsigned i = 0; i < (first == 'u' ? 4 : 8) && is_hex_digit(*at); i++)
      code = code * 16 + hex_digit(*at++);
  }
  if (code && (first == 'u' || first == 'U'))
    add_utf8(out, code & 0x1fffff);
  else
    text_format(out, "%c", code & 0xff ? (int)code : CTFTRACE_SUBSTITUTE);
  return at;
}

static void add_label_text(struct text *out, const char *source) {
  const char *end = label_source_end(source);
  if (end && *source != '"')
    text_add_bytes(out, source, end - source);
  /* As in C, literals side by side are one. */
  for (; end && *source == '"'; source = end + strspn(end, " "), end = label_source_end(source))
    for (source++; source < end - 1;)
      if (*source == '\\')
        source = add_escape(out, source + 1);
      else
        text_add_bytes(out, source++, 1);
}

void label_add(struct text *out, const char *source, uint64_t low, uint64_t high) {
  text_format(out, "%016llx%016llx%08x", (unsigned long long)low, (unsigned long long)high, 0);
  size_t begin = out->length;
  add_label_text(out, source);
  if (!out->failed)
    write_hex(out->bytes + begin - 8, out->length - begin);
}

static void add_part(struct text *out, const char *name, uint32_t format) {
  field_end(out, field_begin(out), format, 0, (struct bounds){name, name + strlen(name)});
}

/* The members follow ctftrace_put_long_double_(). */
static void add_long_double(struct text *out, unsigned digits) {
  const uint32_t bits = CTFTRACE_F_PACKED_ | CTFTRACE_F_LITTLE_;
  add_part(out, "value", 64 | CTFTRACE_F_FLOAT_);
  if (digits != 64 && digits != 113)
    return;
  add_part(out, digits == 64 ? "mantissa" : "mantissa_low", 64 | bits | CTFTRACE_F_HEX_);
  if (digits == 113)
    add_part(out, "mantissa_high", 48 | bits | CTFTRACE_F_HEX_);
  add_part(out, "exponent", 15 | bits);
  add_part(out, "sign", 1 | bits);
}

uint32_t field_add_builtin(struct text *out, uint32_t format) {
  if (format & CTFTRACE_F_BOOL_) {
    label_add(out, "false", 0, 0);
    label_add(out, "true", 1, 1);
    return format | CTFTRACE_F_ENUM_;
  }
  if (format & CTFTRACE_F_LONG_DOUBLE_) {
    add_long_double(out, CTFTRACE_BITS_(format));
    return format | CTFTRACE_F_STRUCT_;
  }
  return format;
}

#define FORMAT_OF(shape, codec, type, format, ...) format
#define FORMAT_OF_KIND(kind) FORMAT_OF kind
#define KIND(name) {#name, FORMAT_OF_KIND(CTFTRACE_KIND_##name)},
static const struct {
  char name[16];
  uint32_t format;
} kinds[] = {KIND(bool) CTFTRACE_SIMPLE_KINDS_(KIND)};

bool kind_by_name(struct bounds name, uint32_t *format) {
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
    if (bounds_equal(name, kinds[i].name, strlen(kinds[i].name))) {
      *format = kinds[i].format;
      return true;
    }
  return false;
}

const char *kind_by_format(uint32_t format) {
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
    if (kinds[i].format == format)
      return kinds[i].name;
  return NULL;
}
