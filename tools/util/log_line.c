/* A trace's format may be anything, so printf sees only single conversions that are rebuilt here,
 * each with a value of the type that it names. */
#include "tools/util/log_line.h"
#include "tools/util/message.h"
#include "tools/util/trace_values.h"

#include <ctftrace/detail/format.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  WIDEST = 4096,      /* Of a width, and of a number's precision. */
  LONGEST = 16 << 20, /* A message ends with the conversion that passes this. */
};

/* A conversion with its stars filled in. */
struct shape {
  char flags[8];
  int width, precision; /* A negative width pads on the right; a negative precision is none. */
};

static const struct ctfread_value *argument_at(const struct ctfread_value *fields,
                                               uint32_t number) {
  bool is_there = fields && number && number <= fields->count &&
                  strcmp(ctfread_member_name(fields, number - 1) ?: "", "errno") != 0;
  return is_there ? &fields->members[number - 1] : NULL;
}

static int star_or(const struct ctfread_value *fields, uint32_t number, int otherwise) {
  const struct ctfread_value *value = argument_at(fields, number);
  return is_integer(value) ? (int32_t)value->i : otherwise;
}

static struct shape shape_of(const struct ctftrace_conversion *conversion,
                             const struct ctfread_value *fields) {
  int width =
      star_or(fields, conversion->width_argument, conversion->width < 0 ? 0 : conversion->width);
  struct shape shape = {.width = width > WIDEST    ? WIDEST
                                 : width < -WIDEST ? -WIDEST
                                                   : width,
                        .precision =
                            star_or(fields, conversion->precision_argument, conversion->precision)};
  size_t given = conversion->flags_end - conversion->flags;
  if (memchr(conversion->flags, '-', given))
    shape.width = -abs(shape.width);
  for (const char *flag = "+ #0"; *flag; flag++)
    if (memchr(conversion->flags, *flag, given))
      shape.flags[strlen(shape.flags)] = *flag;
  return shape;
}

static void out_padded(struct output *out, int width, const void *text, size_t length) {
  size_t padding = length < (size_t)abs(width) ? abs(width) - length : 0;
  for (size_t i = 0; width > 0 && i < padding; i++)
    out_char(out, ' ');
  out_bytes(out, text, length);
  for (size_t i = 0; width < 0 && i < padding; i++)
    out_char(out, ' ');
}

static void out_cut(struct output *out, const struct shape *shape, const char *text, size_t length,
                    bool in_characters) {
  if (shape->precision >= 0 && (size_t)shape->precision < length)
    for (length = shape->precision; in_characters && length && (text[length] & 0xc0) == 0x80;)
      length--;
  out_padded(out, shape->width, text, length);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#define OUT_NUMBER(out, shape, size, letter, number)                               \
  do {                                                                             \
    char format[24];                                                               \
    snprintf(format, sizeof format, "%%%s*.*%s%c", (shape)->flags, size, letter);  \
    out_format(out, format, (shape)->width,                                        \
               (shape)->precision > WIDEST ? WIDEST : (shape)->precision, number); \
  } while (0)

static void out_integer(struct output *out, const struct shape *shape, char size, char letter,
                        const struct ctfread_value *value) {
  unsigned stored = ctfread_type_bits(value->type);
  unsigned bits = size == 'H' ? 8 : size == 'h' ? 16 : size && stored != 32 ? 64 : 32;
  uint64_t high = value->u << (64 - bits);
  if (letter == 'd' || letter == 'i')
    OUT_NUMBER(out, shape, "ll", letter, (long long)((int64_t)high >> (64 - bits)));
  else
    OUT_NUMBER(out, shape, "ll", letter, (unsigned long long)(high >> (64 - bits)));
}

static void out_address(struct output *out, const struct shape *shape, uint64_t address) {
  if (address == (uintptr_t)address)
    OUT_NUMBER(out, shape, "", 'p', (void *)(uintptr_t)address);
  else
    OUT_NUMBER(out, &((struct shape){"#", shape->width, -1}), "ll", 'x',
               (unsigned long long)address);
}

static uint64_t part_of(const struct ctfread_value *value, const char *name) {
  const struct ctfread_value *part = ctfread_member(value, name);
  return is_integer(part) ? part->u : 0;
}

/* A long double is its nearest double, and as a rule also its own bits. */
static long double long_double_of(const struct ctfread_value *value, double nearest) {
  if (!ctfread_member(value, "exponent") || part_of(value, "exponent") >= 0x7fff)
    return nearest;
  int exponent = (int)part_of(value, "exponent");
  long double mantissa = ctfread_member(value, "mantissa")
                             ? ldexpl(part_of(value, "mantissa"), -63)
                             : !!exponent + ldexpl(part_of(value, "mantissa_high"), -48) +
                                   ldexpl(part_of(value, "mantissa_low"), -112);
  return ldexpl(part_of(value, "sign") ? -mantissa : mantissa, (exponent ?: 1) - 16383);
}

static void out_real(struct output *out, const struct shape *shape, char letter,
                     const struct ctfread_value *value) {
  const struct ctfread_value *nearest =
      value->kind == CTFREAD_STRUCT ? ctfread_member(value, "value") : value;
  if (!nearest || nearest->kind != CTFREAD_FLOAT)
    return;
  if (nearest == value)
    OUT_NUMBER(out, shape, "", letter, value->f);
  else
    OUT_NUMBER(out, shape, "L", letter, long_double_of(value, nearest->f));
}

static void out_error(struct output *out, const struct shape *shape, int number) {
  char text[256];
  const char *format = strchr(shape->flags, '#') ? "%#m" : "%m";
  errno = number;
  snprintf(text, sizeof text, format, 0);
  out_cut(out, shape, text, strlen(text), false);
}
#pragma GCC diagnostic pop

static void out_character(struct output *out, const struct shape *shape, bool is_wide,
                          uint32_t code) {
  unsigned char bytes[4] = {(unsigned char)code};
  out_padded(out, shape->width, bytes, is_wide ? ctftrace_encode_utf8_(bytes, code) : 1);
}

/* A value that does not suit its conversion is shown as what it is. */
static void out_argument(struct output *out, const struct ctftrace_conversion *conversion,
                         const struct shape *shape, const struct ctfread_value *value) {
  char letter = conversion->letter;
  bool is_wide = conversion->size == 'l';
  if (value->kind == CTFREAD_STRING)
    out_cut(out, shape, value->text, value->count, is_wide);
  else if (value->kind == CTFREAD_NULL)
    out_padded(out, shape->width, "(null)", shape->precision < 0 || shape->precision >= 6 ? 6 : 0);
  else if (!is_integer(value))
    out_real(out, shape, strchr("eEfFgGaA", letter) ? letter : 'g', value);
  else if (strchr("diouxXbB", letter))
    out_integer(out, shape, conversion->size, letter, value);
  else if (letter == 'c')
    out_character(out, shape, is_wide, value->u);
  else if (letter == 'p' || ctfread_type_base(value->type) == 16)
    out_address(out, shape, value->u);
  else
    out_integer(out, shape, 'l', value->kind == CTFREAD_SIGNED ? 'd' : 'u', value);
}

/* Returns false where it is no conversion, or has no value. */
static bool out_conversion(struct output *out, const struct ctftrace_conversion *conversion,
                           const struct ctfread_value *fields) {
  const struct ctfread_value *value = conversion->letter == 'm' && fields
                                          ? ctfread_member(fields, "errno")
                                          : argument_at(fields, conversion->argument);
  struct shape shape = shape_of(conversion, fields);
  if (conversion->letter == '%')
    out_char(out, '%');
  else if (!value || (conversion->letter == 'm' && !is_integer(value)))
    return false;
  else if (conversion->letter == 'm')
    out_error(out, &shape, (int)value->i);
  else if (conversion->letter != 'n')
    out_argument(out, conversion, &shape, value);
  return true;
}

struct ctfread_value log_message(struct output *memory, const struct ctfread_item *event) {
  const char *at = ctfread_class_format(event->event_class);
  out_clear(memory);
  for (uint32_t taken = 0; *at && out_length(memory) < LONGEST;) {
    const char *percent = strchrnul(at, '%');
    out_bytes(memory, at, percent - at);
    if (!*percent)
      break;
    struct ctftrace_conversion conversion = ctftrace_conversion_at_(percent, taken);
    if (!out_conversion(memory, &conversion, event->scope[CTFREAD_PAYLOAD]))
      out_bytes(memory, percent, conversion.end - percent);
    at = conversion.end;
    taken = conversion.taken;
  }
  size_t length = out_length(memory);
  out_char(memory, 0);
  return (struct ctfread_value){.text = memory->buffer,
                                .count = length < UINT32_MAX ? length : UINT32_MAX,
                                .kind = CTFREAD_STRING};
}

char *log_message_copy(const struct ctfread_item *event, size_t most) {
  struct output memory;
  out_open_memory(&memory);
  char *copy = must_have(strndup(log_message(&memory, event).text, most));
  out_close(&memory);
  return copy;
}
