/* Turns the text of a list of rules into a `struct rules`, by recursive descent. */
#include <string.h>

#include "common/base/values.h"
#include "common/format/classes.h"
#include "common/format/constants.h"
#include "common/rules/rules.h"

enum { MAX_DEPTH = 12 };

struct parser {
  struct rules *rules;
  const char *text, *at;
  struct rules_error *error;
};

static bool fail(struct parser *parser, const char *reason) {
  *parser->error = (struct rules_error){parser->at - parser->text + 1, reason};
  return false;
}

static void skip_blanks(struct parser *parser) {
  while (blank_length(parser->at))
    parser->at += blank_length(parser->at);
}

static bool is_word_byte(char c) {
  return c == '_' || (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z') ||
         (unsigned char)c >= 0x80;
}

/* Moves past `token` if it is next. A word must end where it does. */
static bool take(struct parser *parser, const char *token) {
  size_t length = strlen(token);
  skip_blanks(parser);
  if (strncmp(parser->at, token, length) != 0 ||
      (*token >= 'a' && *token <= 'z' && is_word_byte(parser->at[length])))
    return false;
  parser->at += length;
  return true;
}

static struct span take_word(struct parser *parser, const char *also) {
  skip_blanks(parser);
  const char *first = parser->at;
  while (!blank_length(parser->at) &&
         (is_word_byte(*parser->at) || (*parser->at && strchr(also, *parser->at))))
    parser->at++;
  return (struct span){first, parser->at - first};
}

/* There is always room: the strings come from the text, and each adds one NUL. */
static uint16_t store(struct parser *parser, struct span span) {
  struct rules *rules = parser->rules;
  uint16_t offset = rules->strings_used;
  memcpy(rules->strings + offset, span.at, span.length);
  rules->strings[offset + span.length] = 0;
  rules->strings_used += span.length + 1;
  return offset;
}

static bool add_node(struct parser *parser, struct rule_node node) {
  if (parser->rules->node_count == RULES_MAX_NODES)
    return fail(parser, "the conditions have more than 128 parts in all");
  parser->rules->node[parser->rules->node_count++] = node;
  return true;
}

static uint8_t last_node(const struct parser *parser) {
  return parser->rules->node_count - 1;
}

/* Word processors and chat programs curl the quotes. */
static const char *take_opening_quote(struct parser *parser) {
  static const char *const pairs[][2] = {
      {"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};
  for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
    if (take(parser, pairs[i][0]))
      return pairs[i][1];
  return NULL;
}

/* A glob keeps its backslashes, which it reads itself. */
static bool parse_string(struct parser *parser, const char *closing, struct rule_node *node) {
  const char *first = parser->at;
  for (; strncmp(parser->at, closing, strlen(closing)) != 0; parser->at++) {
    parser->at += parser->at[0] == '\\' && parser->at[1];
    if (!*parser->at)
      return fail(parser, "the string has no closing quote");
  }
  node->kind = RULE_TEXT;
  node->text = store(parser, (struct span){first, parser->at - first});
  parser->at += strlen(closing);
  if (node->op == RULE_GLOB || node->op == RULE_NOT_GLOB)
    return true;
  char *to = parser->rules->strings + node->text;
  for (const char *from = to; *from; from++) {
    from += *from == '\\';
    *to++ = *from;
  }
  *to = 0;
  node->constant = constant_named(parser->rules->strings + node->text);
  return true;
}

/* As in C, and as `print` shows modes. */
static bool read_octal(const char **at, struct number *number) {
  size_t length = strspn(*at, "01234567");
  if (**at != '0' || length > 22 || is_word_byte((*at)[length]) || (*at)[length] == '.')
    return false;
  *number = (struct number){.whole = true};
  while (length--)
    number->integer = 8 * number->integer + (*(*at)++ - '0');
  return true;
}

static bool parse_number(struct parser *parser, struct rule_node *node) {
  bool negative = take(parser, "-");
  struct number number;
  if (!read_octal(&parser->at, &number) && !read_number(&parser->at, &number))
    return fail(parser, "expected a number, or a string in quotes");
  const char *end = parser->at;
  struct span unit = take_word(parser, "");
  if (!unit.length || span_is(unit, "and|or")) {
    parser->at = end;
  } else {
    if (unit.length == 1 && *unit.at == 'm' &&
        !strcmp(parser->rules->strings + node->field, "duration")) {
      parser->at = unit.at;
      return fail(parser, "not a unit of time; try ms or min");
    }
    uint64_t scale = time_unit(unit) ? time_unit(unit) : size_unit(unit);
    if (!scale || !number_scale(&number, scale)) {
      parser->at = unit.at;
      return fail(parser,
                  scale ? "the number is too large" : "not a unit; try ns, us, ms, s, K or M");
    }
  }
  if (!number.whole || (negative && number.integer > (uint64_t)1 << 63)) {
    node->kind = RULE_FLOAT;
    node->f = negative ? -number.real : number.real;
  } else {
    node->kind = negative ? RULE_SIGNED : RULE_UNSIGNED;
    node->u = negative ? -number.integer : number.integer;
  }
  return true;
}

static bool parse_literal(struct parser *parser, struct rule_node *node) {
  const char *closing = take_opening_quote(parser);
  if (closing)
    return parse_string(parser, closing, node);
  if (node->op == RULE_GLOB || node->op == RULE_NOT_GLOB)
    return fail(parser, "expected a pattern in quotes, such as \"/api/*\"");
  if (!is_word_byte(*parser->at) || (*parser->at >= '0' && *parser->at <= '9'))
    return parse_number(parser, node);
  struct span word = take_word(parser, "");
  if (span_is(word, "true|false")) {
    node->u = span_is(word, "true");
  } else {
    node->kind = RULE_TEXT;
    node->text = store(parser, word);
    node->constant = constant_named(parser->rules->strings + node->text);
  }
  return true;
}

static bool parse_comparison(struct parser *parser) {
  static const struct {
    const char *token;
    enum rule_op op;
  } operators[] = {{"==", RULE_EQ},  {"=~", RULE_GLOB},     {"=", RULE_EQ},  {"!=", RULE_NE},
                   {"<=", RULE_LE},  {">=", RULE_GE},       {"<", RULE_LT},  {">", RULE_GT},
                   {"~", RULE_GLOB}, {"!~", RULE_NOT_GLOB}, {"&", RULE_BITS}};
  struct span field = take_word(parser, ".");
  if (!field.length || (*field.at >= '0' && *field.at <= '9')) {
    parser->at = field.at;
    return fail(parser, "expected the name of a field");
  }
  /* A field alone means "is not zero". */
  struct rule_node node = {.op = RULE_NE,
                           .kind = RULE_UNSIGNED,
                           .field = store(parser, field),
                           .column = field.at - parser->text + 1};
  skip_blanks(parser);
  if (strncmp(parser->at, "&&", 2) != 0)
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
      if (take(parser, operators[i].token)) {
        node.op = operators[i].op;
        return parse_literal(parser, &node) && add_node(parser, node);
      }
  return add_node(parser, node);
}

static bool parse_chain(struct parser *parser, enum rule_op op, int depth);

static bool parse_operand(struct parser *parser, int depth) {
  if (depth > MAX_DEPTH)
    return fail(parser, "the condition nests deeper than 12");
  if (take(parser, "!") || take(parser, "not"))
    return parse_operand(parser, depth + 1) &&
           add_node(parser, (struct rule_node){.op = RULE_NOT, .left = last_node(parser)});
  if (!take(parser, "("))
    return parse_comparison(parser);
  return parse_chain(parser, RULE_OR, depth + 1) &&
         (take(parser, ")") || fail(parser, "expected )"));
}

/* A chain of || joins chains of &&, and those join operands. */
static bool parse_chain(struct parser *parser, enum rule_op op, int depth) {
  int left = -1;
  do {
    if (!(op == RULE_OR ? parse_chain(parser, RULE_AND, depth) : parse_operand(parser, depth)))
      return false;
    if (left >= 0 &&
        !add_node(parser, (struct rule_node){.op = op, .left = left, .right = last_node(parser)}))
      return false;
    left = last_node(parser);
  } while (op == RULE_OR ? take(parser, "||") || take(parser, "or")
                         : take(parser, "&&") || take(parser, "and"));
  return true;
}

static void start_from_all(struct parser *parser) {
  struct rules *rules = parser->rules;
  if (!rules->count)
    rules->rule[rules->count++] = (struct rule){.pattern = store(parser, span_of("*"))};
}

static bool parse_level(struct parser *parser) {
  struct span name = take_word(parser, "");
  parser->rules->level = level_by_name(name.at, name.length);
  if (!parser->rules->level)
    parser->at = name.at;
  return parser->rules->level || fail(parser, "not a level; try " LEVEL_NAMES);
}

static bool parse_rule(struct parser *parser) {
  struct rules *rules = parser->rules;
  const char *start = parser->at;
  if (take(parser, RULES_LEVEL) && take(parser, "="))
    return parse_level(parser);
  parser->at = start;
  bool exclude = take(parser, "-") || take(parser, "\u2013") || take(parser, "\u2212");
  if (!exclude)
    take(parser, "+");
  if (exclude)
    start_from_all(parser);
  if (rules->count == RULES_MAX)
    return fail(parser, "more than 64 rules; join some with *");

  struct span pattern = take_word(parser, ":*?.-/\\$@#~");
  if (!pattern.length)
    return fail(parser, "expected the name of an event, such as app:* or http:request");
  struct rule *rule = &rules->rule[rules->count++];
  *rule = (struct rule){.pattern = store(parser, pattern),
                        .column = pattern.at - parser->text + 1,
                        .exclude = exclude,
                        .first_node = rules->node_count};
  const char *end = parser->at;
  if (!take(parser, "[")) {
    parser->at = end;
    return true;
  }
  if (!parse_chain(parser, RULE_OR, 0))
    return false;
  rule->node_count = rules->node_count - rule->first_node;
  return take(parser, "]") || fail(parser, "expected a comparison, &&, || or ]");
}

/* Moves past blanks and commas, and returns whether a comma or a line end was among them. */
static bool take_separators(struct parser *parser) {
  bool found = false;
  while (*parser->at == ',' || blank_length(parser->at)) {
    found |= *parser->at == ',' || *parser->at == '\n';
    parser->at += *parser->at == ',' ? 1 : blank_length(parser->at);
  }
  return found;
}

bool rules_parse(struct rules *rules, const char *text, struct rules_error *error) {
  struct parser parser = {rules, text, text, error};
  rules->count = rules->node_count = rules->strings_used = rules->level = 0;
  if (strnlen(text, RULES_MAX_TEXT) == RULES_MAX_TEXT)
    return fail(&parser, "the rules are longer than 2047 bytes");
  take_separators(&parser);
  while (*parser.at) {
    if (!parse_rule(&parser))
      return false;
    if (!take_separators(&parser) && *parser.at)
      return fail(&parser, "expected a comma between rules; a condition goes in [brackets]");
  }
  if (rules->level)
    start_from_all(&parser);
  return true;
}
