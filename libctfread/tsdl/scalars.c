/* Integers, floats, strings and enumerations. */
#include <string.h>
#include <strings.h>

#include "libctfread/decode/number.h"
#include "libctfread/tsdl/parser.h"

struct clock_class *named_clock(struct parser *p, const char *name) {
  struct clock_class *clock = names_find(&p->builder->names, &p->named_clocks, name);
  if (clock)
    return clock;
  clock = build_take(p->builder, sizeof *clock);
  clock->name = build_text(p->builder, name);
  clock->frequency = 1000000000;
  build_name(p->builder, &p->named_clocks, clock->name, clock);
  p->named_clocks = build_grow(p->builder, p->named_clocks, p->named_clock_count, sizeof(void *));
  p->named_clocks[p->named_clock_count++] = clock;
  return clock;
}

static uint32_t value_bits(struct parser *p, const struct attribute *attribute, uint32_t limit) {
  uint64_t bits = value_unsigned(p, attribute);
  if (!bits)
    refuse_value(p, attribute, "at least 1");
  if (bits > limit)
    build_fail(p->builder, "`%s` is over the limit of %u bits", attribute->key, limit);
  return bits;
}

static uint8_t value_base(struct parser *p, const struct attribute *attribute) {
  static const struct {
    const char *word;
    uint8_t base;
  } bases[] = {{"decimal", 10},     {"dec", 10}, {"d", 10}, {"i", 10},    {"u", 10}, {"x", 16},
               {"hexadecimal", 16}, {"hex", 16}, {"X", 16}, {"p", 16},    {"o", 8},  {"oct", 8},
               {"octal", 8},        {"bin", 2},  {"b", 2},  {"binary", 2}};
  for (size_t i = 0; i < sizeof bases / sizeof *bases; i++)
    if (attribute->kind == VALUE_WORDS
            ? !strcmp(attribute->text, bases[i].word)
            : attribute->magnitude == bases[i].base && !attribute->negative)
      return bases[i].base;
  refuse_value(p, attribute, "2, 8, 10, 16 or a name for one, such as hex");
}

static enum text_encoding value_encoding(struct parser *p, const struct attribute *attribute) {
  const char *word = attribute->kind == VALUE_WORDS ? attribute->text : "";
  if (!strcasecmp(word, "UTF8") || !strcasecmp(word, "ASCII"))
    return TEXT_UTF8;
  if (strcasecmp(word, "none") != 0)
    refuse_value(p, attribute, "none, UTF8 or ASCII");
  return TEXT_NONE;
}

static const struct clock_class *value_clock(struct parser *p, const struct attribute *attribute) {
  const char *text = attribute->kind == VALUE_WORDS ? attribute->text : "";
  const char *name = strchr(text, '.'), *last = name ? strchr(name + 1, '.') : NULL;
  if (!last || strncmp(text, "clock.", 6) != 0 || strcmp(last, ".value") != 0)
    refuse_value(p, attribute, "clock.NAME.value");
  return named_clock(p, memcpy(build_scratch(p->builder, last - name), name + 1, last - name - 1));
}

static void take_layout(struct parser *p, const struct attribute *attribute,
                        struct ctfread_type *type) {
  if (key_is(attribute, "align")) {
    type->align = build_alignment(p->builder, value_unsigned(p, attribute));
  } else if (key_is(attribute, "byte_order")) {
    enum byte_order order = value_byte_order(p, attribute);
    type->native_order = order == ORDER_NATIVE;
    type->big_endian = order == ORDER_BIG;
  }
}

static void take_integer(struct parser *p, const struct attribute *attribute, void *target) {
  struct ctfread_type *type = target;
  if (key_is(attribute, "size"))
    type->bits = value_bits(p, attribute, MODEL_MAX_BITS);
  else if (key_is(attribute, "signed"))
    type->is_signed = value_bool(p, attribute);
  else if (key_is(attribute, "base"))
    type->base = value_base(p, attribute);
  else if (key_is(attribute, "encoding"))
    type->encoding = value_encoding(p, attribute);
  else if (key_is(attribute, "map"))
    type->clock = value_clock(p, attribute);
  else
    take_layout(p, attribute, type);
}

static struct ctfread_type new_number(enum type_kind kind) {
  return (struct ctfread_type){.kind = kind, .base = 10, .native_order = true};
}

/* A text that differs for different numbers. snprintf() here would take a seventh of the parsing.
 */
static char *key_of(struct parser *p, const uint64_t *numbers, size_t count) {
  enum { DIGIT_BITS = 6, MOST_DIGITS = 11 };
  char *key = build_scratch(p->builder, count * (MOST_DIGITS + 1) + 1), *out = key;
  for (size_t i = 0; i < count; i++) {
    for (uint64_t rest = numbers[i]; rest; rest >>= DIGIT_BITS)
      *out++ = (char)('0' + rest % (1 << DIGIT_BITS));
    *out++ = ' ';
  }
  return key;
}

/* Tracers spell out the same few integers for every field, so equal ones share their memory. */
static const struct ctfread_type *finish_number(struct parser *p, struct ctfread_type *type) {
  if (!type->align)
    type->align = type->bits % 8 ? 1 : 8;
  const uint64_t traits[] = {type->bits,         type->mantissa_digits, type->align,
                             type->base,         type->is_signed,       type->big_endian,
                             type->native_order, type->encoding,        (uintptr_t)type->clock};
  char *key = key_of(p, traits, sizeof traits / sizeof *traits);
  const struct ctfread_type *shared = names_find(&p->builder->names, p, key);
  if (!shared) {
    shared = type_finish(p->builder, type_copy(p->builder, type));
    build_name(p->builder, p, key, shared);
  }
  return shared;
}

const struct ctfread_type *plain_integer(struct parser *p, uint32_t bits) {
  struct ctfread_type type = new_number(TYPE_INTEGER);
  type.bits = bits;
  return finish_number(p, &type);
}

const struct ctfread_type *parse_integer(struct parser *p) {
  struct ctfread_type number = new_number(TYPE_INTEGER), *type = &number;
  parse_attributes(p, take_integer, type);
  if (!type->bits)
    build_fail(p->builder, "an integer has no `size`");
  return finish_number(p, type);
}

static void take_float(struct parser *p, const struct attribute *attribute, void *target) {
  struct ctfread_type *type = target;
  if (key_is(attribute, "exp_dig"))
    type->bits = value_bits(p, attribute, 64);
  else if (key_is(attribute, "mant_dig"))
    type->mantissa_digits = value_bits(p, attribute, MODEL_MAX_BITS - 64);
  else
    take_layout(p, attribute, type);
}

const struct ctfread_type *parse_float(struct parser *p) {
  struct ctfread_type number = new_number(TYPE_FLOAT), *type = &number;
  parse_attributes(p, take_float, type);
  if (!type->bits || !type->mantissa_digits)
    build_fail(p->builder, "a floating point type needs `exp_dig` and `mant_dig`");
  type->bits += type->mantissa_digits;
  return finish_number(p, type);
}

static void take_string(struct parser *p, const struct attribute *attribute, void *target) {
  (void)target;
  if (key_is(attribute, "encoding"))
    value_encoding(p, attribute); /* Each of them reads as UTF-8. */
}

const struct ctfread_type *parse_string(struct parser *p) {
  struct ctfread_type *type = type_new(p->builder, TYPE_STRING);
  type->align = 8;
  type->encoding = TEXT_UTF8;
  if (token_is(&p->lexer.token, "{"))
    parse_attributes(p, take_string, type);
  return type_finish(p->builder, type);
}

static uint64_t largest_of(const struct ctfread_type *type) {
  return low_bits(type->bits - type->is_signed);
}

static _Noreturn void refuse_label(struct parser *p, const char *label) {
  build_fail(p->builder, "the value of `%s` does not fit the enumeration's integer type", label);
}

static uint64_t parse_bound(struct parser *p, const struct ctfread_type *type, const char *label) {
  struct attribute bound = {.key = label};
  parse_value(p, &bound);
  if (bound.kind != VALUE_NUMBER)
    refuse_value(p, &bound, "a whole number");
  if ((bound.negative && !type->is_signed) || bound.magnitude - bound.negative > largest_of(type))
    refuse_label(p, label);
  return bound.negative ? -bound.magnitude : bound.magnitude;
}

static struct mapping parse_enumerator(struct parser *p, const struct ctfread_type *type,
                                       const struct mapping *before) {
  struct lexer *lexer = &p->lexer;
  if (lexer->token.kind != TOKEN_WORD && lexer->token.kind != TOKEN_STRING)
    lexer_unexpected(lexer, "a label");
  const char *text = lexer_take(lexer).text;
  const char *label =
      before && !strcmp(before->label, text) ? before->label : build_text(p->builder, text);
  if (!lexer_accept(lexer, "=")) {
    if (before && before->range.high == largest_of(type))
      refuse_label(p, label);
    uint64_t value = before ? before->range.high + 1 : 0;
    return (struct mapping){label, {value, value}};
  }
  struct range range = {.low = parse_bound(p, type, label)};
  range.high = lexer_accept(lexer, "...") ? parse_bound(p, type, label) : range.low;
  if (type->is_signed ? (int64_t)range.low > (int64_t)range.high : range.low > range.high)
    build_fail(p->builder, "the range of `%s` ends before it begins", label);
  return (struct mapping){label, range};
}

static const struct ctfread_type *parse_enumerators(struct parser *p,
                                                    const struct ctfread_type *container) {
  if (container->kind != TYPE_INTEGER || container->is_enum || container->bits > 64)
    build_fail(p->builder, "an enumeration needs an integer type of at most 64 bits");
  struct ctfread_type *type = type_copy(p->builder, container);
  struct mapping *mappings = NULL;
  size_t count = 0;
  lexer_expect(&p->lexer, "{");
  do {
    mappings = build_grow(p->builder, mappings, count, sizeof *mappings);
    mappings[count] = parse_enumerator(p, type, count ? &mappings[count - 1] : NULL);
    count++;
  } while (lexer_accept(&p->lexer, ",") && !token_is(&p->lexer.token, "}"));
  lexer_expect(&p->lexer, "}");
  type->is_enum = true;
  type->mappings = build_copy(p->builder, mappings, count * sizeof *mappings);
  type->mapping_count = count;
  return type;
}

static const struct ctfread_type *default_container(struct parser *p) {
  if (!p->proposal || find_name(p, NAMES_ALIAS, "int"))
    return known_name(p, NAMES_ALIAS, "int");
  struct ctfread_type *type = type_copy(p->builder, plain_integer(p, 32));
  type->is_signed = true;
  return type;
}

const struct ctfread_type *parse_enum(struct parser *p) {
  struct lexer *lexer = &p->lexer;
  const struct ctfread_type *container = NULL;
  if (p->proposal && lexer_accept(lexer, "<")) {
    container = parse_type(p);
    lexer_expect(lexer, ">");
  }
  const char *name = lexer->token.kind == TOKEN_WORD ? lexer_take(lexer).text : NULL;
  if (!container && lexer_accept(lexer, ":"))
    container = parse_type(p);
  if (name && !token_is(&lexer->token, "{"))
    return known_name(p, NAMES_ENUM, name);
  const struct ctfread_type *type =
      parse_enumerators(p, container ? container : default_container(p));
  if (name)
    define_name(p, NAMES_ENUM, name, type);
  return type;
}
