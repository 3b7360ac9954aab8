/* Holds a list of rules against the events that exist; see rules_check.h. */
#include "common/rules/rules_check.h"

#include <ctftrace/declaration.h>
#include <string.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/format/constants.h"

static void offer(struct nearest_name *nearest, const char *wanted, const char *name) {
  unsigned distance = name_distance(wanted, name);
  if (!nearest->name[0] || distance < nearest->distance) {
    nearest->distance = distance;
    format_into(nearest->name, sizeof nearest->name, "%s", name);
  }
}

/* Offers the name in the shape that the pattern has: a provider's glob, a scope, or whole. */
static void offer_event(struct nearest_name *nearest, const char *pattern, const char *name,
                        unsigned kind) {
  char shaped[sizeof nearest->name];
  int provider = (int)strcspn(name, ":"), scope = (int)scope_name_length(name, kind);
  if (strstr(pattern, ":*") || !strchr(pattern, ':')) {
    format_into(shaped, sizeof shaped, "%.*s:*", provider, name);
    offer(nearest, pattern, shaped);
  }
  if (scope) {
    format_into(shaped, sizeof shaped, "%.*s", scope, name);
    offer(nearest, pattern, shaped);
  }
  offer(nearest, pattern, name);
  if (name[provider] && !strcmp(pattern, name + provider + 1)) {
    nearest->name[0] = 0;
    offer(nearest, name, name);
  }
}

void rules_check_event(struct rules_check *check, const char *name, unsigned kind) {
  const struct rules *rules = check->rules;
  check->matching = 0;
  format_into(check->event_name, sizeof check->event_name, "%s", name);
  for (unsigned i = 0; i < rules->count; i++) {
    const char *pattern = rules->strings + rules->rule[i].pattern;
    if (rule_matches(rules, i, name, kind) ||
        (starts_with(name, ANY_FUNCTION) && starts_with(pattern, FUNCTION_PROVIDER))) {
      check->matching |= (uint64_t)1 << i;
      check->event[i].exact = true;
    } else if (!check->event[i].exact) {
      offer_event(&check->event[i], pattern, name, kind);
    }
  }
  if (kind == CTFTRACE_CLASS_LOG)
    check->on_logs |= check->matching;
  if (kind == CTFTRACE_CLASS_ASYNC_BEGIN)
    rules_check_field(check, "duration", HOLDS_NUMBER);
}

static bool is_spelt_as_constant(const char *text) {
  return *text && !text[strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")];
}

/* `mode` is a number in open() and a text in fopen(), which must not excuse `mode == R_OKK`. */
static void check_constant(struct rules_check *check, unsigned index, unsigned meaning) {
  const struct rule_node *node = &check->rules->node[index];
  if (meaning == LIBC_MEANS_TEXT || meaning == LIBC_MEANS_PATH || meaning == LIBC_MEANS_COMMAND ||
      meaning == LIBC_MEANS_SOCKET_ADDRESS)
    check->literal[index].fits |= !is_spelt_as_constant(check->rules->strings + node->text);
  else if (meaning == LIBC_MEANS_CODE_ADDRESS || constant_fits(node->constant, meaning))
    check->literal[index].fits = true;
  else
    check->literal[index].misfits[meaning / 64] |= (uint64_t)1 << meaning % 64;
}

static void check_literal(struct rules_check *check, const struct rule *rule, unsigned index,
                          enum field_holds holds) {
  const struct rule_node *node = &check->rules->node[index];
  const char *strings = check->rules->strings;
  unsigned meaning = field_meaning(check->event_name, strings + node->field);
  if (node->kind == RULE_TEXT && meaning != MEANS_NOTHING_KNOWN) {
    check_constant(check, index, meaning);
    return;
  }
  /* A text alone asks whether it is there. Under a glob, labels that are not seen may be those of
   * an event that never comes. */
  bool fits = node->kind != RULE_TEXT ? holds != HOLDS_TEXT || (node->op == RULE_NE && !node->u)
              : holds == HOLDS_UNSEEN_LABEL ? strpbrk(strings + rule->pattern, "*?") != NULL
                                            : holds == HOLDS_TEXT || holds == HOLDS_ANYTHING;
  check->literal[index].fits |= fits;
  if (!fits && holds != HOLDS_UNSEEN_LABEL)
    check->literal[index].holds = holds;
}

/* Over the comparisons in the rules that match the event at hand. */
#define EACH_COMPARISON(rule, i, check)                                               \
  for (const struct rule *rule = (check)->rules->rule;                                \
       rule < (check)->rules->rule + (check)->rules->count; rule++)                   \
    for (unsigned i = rule->first_node; i < rule->first_node + rule->node_count; i++) \
      if ((check)->matching >> (rule - (check)->rules->rule) & 1 &&                   \
          rule_node_compares(&(check)->rules->node[i]))

static void check_field(struct rules_check *check, const char *name, enum field_holds holds,
                        bool is_offered) {
  EACH_COMPARISON(rule, i, check) {
    const char *wanted = check->rules->strings + check->rules->node[i].field;
    if (glob_matches(name, wanted, strlen(wanted))) {
      check->field[i].exact = true;
      check_literal(check, rule, i, holds);
    }
    if (is_offered)
      offer(&check->field[i], wanted, name);
  }
}

void rules_check_field(struct rules_check *check, const char *name, enum field_holds holds) {
  check_field(check, name, holds, true);
}

void rules_check_context(struct rules_check *check, const char *name, enum field_holds holds) {
  check_field(check, name, holds, false);
}

/* A glob, or a comparison by order, need not name a label. */
void rules_check_label(struct rules_check *check, const char *field, struct span label) {
  const char *strings = check->rules->strings;
  EACH_COMPARISON(rule, i, check) {
    const struct rule_node *node = &check->rules->node[i];
    char name[sizeof check->literal[i].label.name];
    if (node->kind != RULE_TEXT || strcmp(strings + node->field, field) != 0)
      continue;
    const char *text = strings + node->text;
    check->literal[i].fits |=
        (node->op != RULE_EQ && node->op != RULE_NE) ||
        (strlen(text) == label.length && !memcmp(text, label.at, label.length));
    format_into(name, sizeof name, "%.*s", (int)label.length, label.at);
    offer(&check->literal[i].label, text, name);
  }
}

static bool report_literal(const struct rules_check *check, unsigned index, const char *source) {
  const struct rule_node *node = &check->rules->node[index];
  const char *field = check->rules->strings + node->field;
  bool is_wrong = check->literal[index].holds != HOLDS_ANYTHING;
  if (check->literal[index].fits)
    return true;
  if (node->kind != RULE_TEXT) {
    log_line("%s: column %u: %s is a text; put the value in quotes", source, node->column, field);
    return false;
  }
  const char *text = check->rules->strings + node->text;
  struct nearest_name nearest = check->literal[index].label;
  for (unsigned meaning = 0; meaning <= UINT8_MAX; meaning++) {
    if (!(check->literal[index].misfits[meaning / 64] >> meaning % 64 & 1))
      continue;
    is_wrong = true;
    for (unsigned constant = 1; constant_name(constant); constant++)
      if (constant_fits(constant, meaning))
        offer(&nearest, text, constant_name(constant));
  }
  if (is_wrong)
    log_line("%s: column %u: %s has no value named %s; %s%s", source, node->column, field, text,
             *nearest.name ? "the nearest is " : "compare it with a number, without quotes",
             nearest.name);
  return !is_wrong;
}

static bool report_fields(const struct rules_check *check, const struct rule *rule,
                          const char *source) {
  const struct rules *rules = check->rules;
  for (unsigned i = rule->first_node; i < rule->first_node + rule->node_count; i++) {
    const struct rule_node *node = &rules->node[i];
    const char *nearest = check->field[i].name;
    if (rule_node_compares(node) && check->on_logs >> (rule - rules->rule) & 1 &&
        !strcmp(rules->strings + node->field, "message")) {
      log_line("%s: column %u: %s picks log lines, whose message is made only for output; "
               "test arg1, arg2 and so on, or search what `ctftrace print` writes",
               source, node->column, rules->strings + rule->pattern);
      return false;
    }
    if (rule_node_compares(node) && !check->field[i].exact) {
      log_line("%s: column %u: %s has no field %s; %s%s", source, node->column,
               rules->strings + rule->pattern, rules->strings + node->field,
               *nearest ? "the nearest is " : "it has none", nearest);
      return false;
    }
    if (rule_node_compares(node) && !report_literal(check, i, source))
      return false;
  }
  return true;
}

bool rules_check_fields(const struct rules_check *check, const char *source) {
  bool exist = true;
  for (unsigned i = 0; i < check->rules->count; i++)
    if (check->event[i].exact)
      exist &= report_fields(check, &check->rules->rule[i], source);
  return exist;
}

bool rules_check_report(const struct rules_check *check, const char *source) {
  const struct rules *rules = check->rules;
  for (unsigned i = 0; i < rules->count; i++) {
    const char *pattern = rules->strings + rules->rule[i].pattern, *nearest = check->event[i].name;
    if (!check->event[i].exact && strcmp(pattern, "*") != 0)
      log_line("%s: warning: %s matches no event so far%s%s", source, pattern,
               *nearest ? "; the nearest is " : "", nearest);
  }
  return rules_check_fields(check, source);
}

bool rules_need_checking(const struct rules *rules) {
  for (unsigned i = 0; i < rules->count; i++)
    if (rules->rule[i].node_count || strcmp(rules->strings + rules->rule[i].pattern, "*") != 0)
      return true;
  return false;
}
