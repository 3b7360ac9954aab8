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
    rules_check_field(check, "duration");
}

static bool is_spelt_as_constant(const char *text) {
  return *text && !text[strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")];
}

/* `mode` is a number in open() and a text in fopen(), which must not excuse `mode == R_OKK`. */
static void check_literal(struct rules_check *check, unsigned index, const char *field) {
  const struct rule_node *node = &check->rules->node[index];
  unsigned meaning = field_meaning(check->event_name, field);
  if (meaning == LIBC_MEANS_TEXT || meaning == LIBC_MEANS_PATH || meaning == LIBC_MEANS_COMMAND ||
      meaning == LIBC_MEANS_SOCKET_ADDRESS)
    check->literal[index].fits |= !is_spelt_as_constant(check->rules->strings + node->text);
  else if (meaning == MEANS_NOTHING_KNOWN || meaning == LIBC_MEANS_CODE_ADDRESS ||
           constant_fits(node->constant, meaning))
    check->literal[index].fits = true;
  else
    check->literal[index].misfits[meaning / 64] |= (uint64_t)1 << meaning % 64;
}

static void check_field(struct rules_check *check, const char *name, bool is_offered) {
  const struct rules *rules = check->rules;
  for (uint64_t left = check->matching; left; left &= left - 1) {
    const struct rule *rule = &rules->rule[__builtin_ctzll(left)];
    for (unsigned i = rule->first_node; i < rule->first_node + rule->node_count; i++) {
      if (!rule_node_compares(&rules->node[i]))
        continue;
      const char *wanted = rules->strings + rules->node[i].field;
      check->field[i].exact |= glob_matches(name, wanted, strlen(wanted));
      if (rules->node[i].kind == RULE_TEXT && glob_matches(name, wanted, strlen(wanted)))
        check_literal(check, i, wanted);
      if (is_offered)
        offer(&check->field[i], wanted, name);
    }
  }
}

void rules_check_field(struct rules_check *check, const char *name) {
  check_field(check, name, true);
}

void rules_check_context(struct rules_check *check, const char *name) {
  check_field(check, name, false);
}

static bool report_literal(const struct rules_check *check, unsigned index, const char *source) {
  const struct rule_node *node = &check->rules->node[index];
  const char *text = check->rules->strings + node->text;
  struct nearest_name nearest = {0};
  bool is_wrong = false;
  for (unsigned meaning = 0; !check->literal[index].fits && meaning <= UINT8_MAX; meaning++) {
    if (!(check->literal[index].misfits[meaning / 64] >> meaning % 64 & 1))
      continue;
    is_wrong = true;
    for (unsigned constant = 1; constant_name(constant); constant++)
      if (constant_fits(constant, meaning))
        offer(&nearest, text, constant_name(constant));
  }
  if (is_wrong)
    log_line("%s: column %u: %s has no value named %s; %s%s", source, node->column,
             check->rules->strings + node->field, text,
             *nearest.name ? "the nearest is " : "compare it with a number", nearest.name);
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
    if (rule_node_compares(node) && node->kind == RULE_TEXT && !report_literal(check, i, source))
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
