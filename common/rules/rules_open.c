/* Evaluates conditions with a third value, "not known yet"; see rules_open.h. */
#include "common/rules/rules_open.h"

#include <string.h>

/* In this order, && is the lesser of two and || the greater. */
enum truth { NO, PERHAPS, YES };

static bool is_on(const struct rules *rules, const struct rule_node *node, const char *field) {
  return field && rule_node_compares(node) && !strcmp(rules->strings + node->field, field);
}

static enum truth compare_duration(const struct rule_node *node, uint64_t so_far) {
  bool is_past = node->kind == RULE_UNSIGNED ? so_far > node->u
                 : node->kind == RULE_FLOAT  ? (double)so_far > node->f
                                             : node->kind == RULE_SIGNED;
  if (!is_past || node->op > RULE_GE)
    return PERHAPS;
  return node->op == RULE_GT || node->op == RULE_GE || node->op == RULE_NE ? YES : NO;
}

static enum truth evaluate(const struct rules *rules, unsigned index,
                           const struct open_values *values) {
  const struct rule_node *node = &rules->node[index];
  if (is_on(rules, node, "duration"))
    return compare_duration(node, values->duration);
  if (is_on(rules, node, values->field))
    return rule_node_holds(rules, node, &values->value) ? YES : NO;
  if (rule_node_compares(node))
    return PERHAPS;
  enum truth left = evaluate(rules, node->left, values);
  if (node->op == RULE_NOT)
    return YES - left;
  enum truth right = evaluate(rules, node->right, values);
  return (node->op == RULE_AND) == (left < right) ? left : right;
}

static bool asks_for_duration(const struct rules *rules, const struct rule *rule) {
  for (unsigned i = 0; i < rule->node_count; i++)
    if (is_on(rules, &rules->node[rule->first_node + i], "duration"))
      return true;
  return false;
}

bool rules_accept_open(const struct rules *rules, const char *event_name,
                       const struct open_values *values) {
  uint64_t conditional = rules_choose(rules, event_name).conditional;
  for (unsigned i = rules->count; i-- > 0;) {
    const struct rule *rule = &rules->rule[i];
    enum truth truth = conditional >> i & 1
                           ? evaluate(rules, rule->first_node + rule->node_count - 1, values)
                           : NO;
    if (rule->exclude ? truth != NO : truth == YES && asks_for_duration(rules, rule))
      return !rule->exclude;
  }
  return false;
}
