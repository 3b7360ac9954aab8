/* Applies parsed rules to event names and field values. */
#include "common/rules/rules.h"

#include <ctftrace/declaration.h>
#include <string.h>

#include "common/format/classes.h"
#include "common/format/constants.h"

static bool is_continuation(char byte) {
  return (byte & 0xc0) == 0x80;
}

bool glob_matches(const char *pattern, const char *text, size_t length) {
  const char *end = text + length, *after_star = NULL, *retry = NULL;
  while (text < end) {
    bool escaped = pattern[0] == '\\' && pattern[1];
    if (*pattern == '*') {
      after_star = ++pattern;
      retry = text;
      if (!*pattern)
        return true;
    } else if (*pattern == '?') {
      for (pattern++, text++; text < end && is_continuation(*text);)
        text++;
    } else if (*pattern && pattern[escaped] == *text) {
      pattern += 1 + escaped;
      text++;
    } else if (after_star) {
      pattern = after_star;
      text = ++retry;
    } else {
      return false;
    }
  }
  return !pattern[strspn(pattern, "*")];
}

enum scope_side scope_side(const char *event_name, unsigned kind) {
  const char *suffix = strrchr(event_name, '_');
  if (!suffix || suffix == event_name || (kind && kind < CTFTRACE_CLASS_BEGIN))
    return SIDE_NONE;
  return !strcmp(suffix, "_begin") ? SIDE_BEGIN : !strcmp(suffix, "_end") ? SIDE_END : SIDE_NONE;
}

size_t scope_name_length(const char *event_name, unsigned kind) {
  return scope_side(event_name, kind) ? (size_t)(strrchr(event_name, '_') - event_name) : 0;
}

bool rule_matches(const struct rules *rules, unsigned rule, const char *event_name, unsigned kind) {
  const char *pattern = rules->strings + rules->rule[rule].pattern;
  size_t scope = scope_name_length(event_name, kind);
  return glob_matches(pattern, event_name, strlen(event_name)) ||
         (scope && glob_matches(pattern, event_name, scope));
}

struct rule_choice rules_choose(const struct rules *rules, const char *event_name, unsigned kind) {
  struct rule_choice choice = {0};
  for (unsigned i = 0; i < rules->count; i++) {
    const struct rule *rule = &rules->rule[i];
    uint64_t bit = rule->node_count ? (uint64_t)1 << i : 0;
    if (!rule_matches(rules, i, event_name, kind))
      continue;
    if (!rule->exclude || !bit)
      choice = (struct rule_choice){.otherwise = !rule->exclude && !bit, .conditional = bit};
    else if (choice.otherwise || choice.conditional)
      choice.conditional |= bit;
  }
  return choice;
}

bool rules_level_rejects(const struct rules *rules, int level) {
  return rules->level && rules->level < LEVEL_DEBUG && level > rules->level;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
enum { UNORDERED = 2 };

static double as_double(enum rule_value_kind kind, uint64_t u, double f) {
  return kind == RULE_FLOAT ? f : kind == RULE_SIGNED ? (double)(int64_t)u : (double)u;
}

static int order_numbers(const struct rule_value *value, const struct rule_node *node) {
  if (value->kind == RULE_FLOAT || node->kind == RULE_FLOAT) {
    double a = as_double(value->kind, value->u, value->f),
           b = as_double(node->kind, node->u, node->f);
    /* A field of type float holds the literal as a float does. */
    if (value->kind == RULE_FLOAT && a == (float)b)
      return 0;
    return __builtin_isnan(a) ? UNORDERED : ORDER(a, b);
  }
  bool value_negative = value->kind == RULE_SIGNED && value->i < 0;
  bool node_negative = node->kind == RULE_SIGNED && node->i < 0;
  return value_negative != node_negative ? node_negative - value_negative
                                         : ORDER(value->u, node->u);
}

static int order_texts(const struct rule_value *value, const char *literal) {
  size_t length = strlen(literal);
  int order = memcmp(value->text, literal, value->length < length ? value->length : length);
  return order ? ORDER(order, 0) : ORDER(value->length, length);
}

bool rule_node_holds(const struct rules *rules, const struct rule_node *node,
                     const struct rule_value *value) {
  int order;
  if (value->kind == RULE_ABSENT)
    return false;
  if (value->meaning && rule_node_has_constant(node)) {
    struct constant_bits bits;
    if (!constant_bits(node->constant, value->meaning, value->machine, value->u, &bits))
      return node->op == RULE_NE;
    if (node->op == RULE_BITS)
      return (value->u & bits.mask) == bits.value;
    int64_t seen = bits.is_flag || bits.mask == UINT32_MAX ? value->i : value->i & bits.mask;
    order = ORDER(seen, value->kind == RULE_SIGNED ? (int32_t)bits.value : (int64_t)bits.value);
  } else if (node->kind == RULE_TEXT) {
    if (!value->text)
      return node->op == RULE_NE || node->op == RULE_NOT_GLOB;
    const char *literal = rules->strings + node->text;
    if (node->op == RULE_GLOB || node->op == RULE_NOT_GLOB)
      return glob_matches(literal, value->text, value->length) == (node->op == RULE_GLOB);
    order = order_texts(value, literal);
  } else if (value->kind == RULE_TEXT) {
    order = UNORDERED;
  } else if (node->op == RULE_BITS) {
    return value->kind != RULE_FLOAT && node->kind != RULE_FLOAT && (value->u & node->u);
  } else {
    order = order_numbers(value, node);
  }
  switch (node->op) {
  case RULE_EQ:
    return order == 0;
  case RULE_NE:
    return order != 0;
  case RULE_LT:
    return order == -1;
  case RULE_LE:
    return order <= 0;
  case RULE_GT:
    return order == 1;
  case RULE_GE:
    return order == 0 || order == 1;
  default:
    return false;
  }
}

static bool holds(const struct rules *rules, unsigned index, rule_field_reader *read, void *event) {
  const struct rule_node *node = &rules->node[index];
  if (rule_node_compares(node)) {
    struct rule_value value = read(event, index);
    return rule_node_holds(rules, node, &value);
  }
  bool left = holds(rules, node->left, read, event);
  if (node->op == RULE_NOT)
    return !left;
  return left == (node->op == RULE_OR) ? left : holds(rules, node->right, read, event);
}

bool rules_accept(const struct rules *rules, struct rule_choice choice, rule_field_reader *read,
                  void *event) {
  for (uint64_t left = choice.conditional; left;) {
    unsigned last = 63 - __builtin_clzll(left);
    const struct rule *rule = &rules->rule[last];
    if (holds(rules, rule->first_node + rule->node_count - 1, read, event))
      return !rule->exclude;
    left &= ~((uint64_t)1 << last);
  }
  return choice.otherwise;
}

unsigned name_distance(const char *a, const char *b) {
  enum { LONGEST = 127 };
  size_t a_length = strnlen(a, LONGEST), b_length = strnlen(b, LONGEST);
  unsigned char row[LONGEST + 1];
  for (size_t j = 0; j <= b_length; j++)
    row[j] = j;
  for (size_t i = 1; i <= a_length; i++) {
    unsigned diagonal = row[0];
    row[0] = i;
    for (size_t j = 1; j <= b_length; j++) {
      unsigned best = diagonal + ((a[i - 1] | 32) != (b[j - 1] | 32));
      unsigned neighbour = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
      diagonal = row[j];
      row[j] = neighbour < best ? neighbour : best;
    }
  }
  return row[b_length];
}
