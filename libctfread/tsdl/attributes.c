/* Blocks of `key = value;` lines, and the kinds of value that they hold. */
#include <stdlib.h>
#include <string.h>

#include "libctfread/tsdl/parser.h"

const char *parse_dotted(struct parser *p, const char *what) {
  const char *text = lexer_word(&p->lexer, what);
  while (lexer_accept(&p->lexer, "."))
    text = join_text(p, text, '.', lexer_word(&p->lexer, "a name"));
  return text;
}

void parse_value(struct parser *p, struct attribute *attribute) {
  struct lexer *lexer = &p->lexer;
  size_t parentheses = 0;
  while (lexer_accept(lexer, "("))
    parentheses++;
  attribute->negative = lexer_accept(lexer, "-");
  bool has_sign = attribute->negative || lexer_accept(lexer, "+");
  if (lexer->token.kind == TOKEN_NUMBER) {
    attribute->kind = VALUE_NUMBER;
    attribute->magnitude = lexer_take(lexer).number;
    attribute->negative &= attribute->magnitude != 0;
  } else if (has_sign) {
    lexer_unexpected(lexer, "a number");
  } else if (lexer->token.kind == TOKEN_STRING) {
    attribute->kind = VALUE_STRING;
    attribute->text = lexer_take(lexer).text;
  } else {
    attribute->kind = VALUE_WORDS;
    attribute->text = parse_dotted(p, "a value");
  }
  while (parentheses-- > 0)
    lexer_expect(lexer, ")");
}

/* CTF 1.6 assigns types with a plain `=`. */
static bool takes_type(const struct parser *p, const struct attribute *attribute) {
  return p->proposal && (key_is(attribute, "fields") || key_is(attribute, "context_type") ||
                         key_is(attribute, "header_type") || key_is(attribute, "header_type_ext"));
}

static bool starts_declaration(const struct lexer *lexer) {
  if (token_is(&lexer->ahead, "=") || token_is(&lexer->ahead, "."))
    return false;
  return token_is(&lexer->token, "typedef") || token_is(&lexer->token, "typealias") ||
         starts_type(&lexer->token);
}

static void parse_block(struct parser *p, const char *prefix, attribute_taker *take, void *target);

static void parse_attribute(struct parser *p, const char *prefix, attribute_taker *take,
                            void *target) {
  struct lexer *lexer = &p->lexer;
  struct attribute attribute = {.key = parse_dotted(p, "an attribute or `}`")};
  unsigned line = p->builder->line;
  if (p->proposal && token_is(&lexer->token, "{")) {
    parse_block(p, attribute.key, take, target);
    lexer_expect(lexer, ";");
    return;
  }
  bool is_type = lexer_accept(lexer, ":=");
  if (!is_type)
    lexer_expect(lexer, "=");
  if (is_type || takes_type(p, &attribute)) {
    attribute.kind = VALUE_TYPE;
    attribute.type = parse_type(p);
  } else {
    parse_value(p, &attribute);
  }
  lexer_expect(lexer, ";");
  p->builder->line = line;
  if (!build_name(p->builder, p->scope, attribute.key, p->scope))
    build_flaw(p->builder, "`%s` is set twice", attribute.key);
  attribute.key = join_text(p, prefix, '.', attribute.key);
  take(p, &attribute, target);
}

static void parse_block(struct parser *p, const char *prefix, attribute_taker *take, void *target) {
  lexer_expect(&p->lexer, "{");
  enter_scope(p, NULL);
  while (!lexer_accept(&p->lexer, "}"))
    if (starts_declaration(&p->lexer))
      parse_declaration(p);
    else
      parse_attribute(p, prefix, take, target);
  leave_scope(p);
}

void parse_attributes(struct parser *p, attribute_taker *take, void *target) {
  unsigned line = p->builder->line;
  parse_block(p, NULL, take, target);
  p->builder->line = line;
}

bool key_is(const struct attribute *attribute, const char *key) {
  return *attribute->key == *key && !strcmp(attribute->key, key);
}

void refuse_value(struct parser *p, const struct attribute *attribute, const char *wanted) {
  build_fail(p->builder, "`%s` must be %s", attribute->key, wanted);
}

uint64_t value_unsigned(struct parser *p, const struct attribute *attribute) {
  if (attribute->kind != VALUE_NUMBER || attribute->negative)
    refuse_value(p, attribute, "a number that is not negative");
  return attribute->magnitude;
}

int64_t value_signed(struct parser *p, const struct attribute *attribute) {
  if (attribute->kind != VALUE_NUMBER || attribute->magnitude - attribute->negative > INT64_MAX)
    refuse_value(p, attribute, "a signed number of 64 bits");
  return (int64_t)(attribute->negative ? -attribute->magnitude : attribute->magnitude);
}

static bool word_is(const struct attribute *attribute, const char *word) {
  return attribute->kind == VALUE_WORDS && !strcmp(attribute->text, word);
}

bool value_bool(struct parser *p, const struct attribute *attribute) {
  if (attribute->kind == VALUE_NUMBER && !attribute->negative && attribute->magnitude <= 1)
    return attribute->magnitude;
  if (word_is(attribute, "true") || word_is(attribute, "TRUE"))
    return true;
  if (!word_is(attribute, "false") && !word_is(attribute, "FALSE"))
    refuse_value(p, attribute, "true or false");
  return false;
}

const char *value_string(struct parser *p, const struct attribute *attribute) {
  if (attribute->kind != VALUE_STRING)
    refuse_value(p, attribute, "a string");
  return build_text(p->builder, attribute->text);
}

const char *value_name(struct parser *p, const struct attribute *attribute) {
  if (attribute->kind != VALUE_STRING && attribute->kind != VALUE_WORDS)
    refuse_value(p, attribute, "a name");
  return build_text(p->builder, attribute->text);
}

const struct ctfread_type *value_type(struct parser *p, const struct attribute *attribute) {
  if (attribute->kind != VALUE_TYPE || attribute->type->kind != TYPE_STRUCT)
    refuse_value(p, attribute, "a structure");
  return attribute->type;
}

void value_uuid(struct parser *p, const struct attribute *attribute, uint8_t uuid[16]) {
  const char *text = attribute->kind == VALUE_STRING ? attribute->text : "";
  for (int i = 0; i < 16; i++, text += 2) {
    bool after_dash = i == 4 || i == 6 || i == 8 || i == 10;
    if ((after_dash && *text++ != '-') || strspn(text, "0123456789abcdefABCDEF") < 2 ||
        (i == 15 && text[2]))
      refuse_value(p, attribute, "a UUID such as \"01234567-89ab-cdef-0123-456789abcdef\"");
    uuid[i] = strtoul((char[]){text[0], text[1], 0}, NULL, 16);
  }
}

enum byte_order value_byte_order(struct parser *p, const struct attribute *attribute) {
  if (word_is(attribute, "be") || word_is(attribute, "network"))
    return ORDER_BIG;
  if (word_is(attribute, "le"))
    return ORDER_LITTLE;
  if (!word_is(attribute, "native"))
    refuse_value(p, attribute, "le, be, network or native");
  return ORDER_NATIVE;
}
