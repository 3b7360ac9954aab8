/* Evaluates conditions with a third value, "not known yet"; see rules_runs.h. */
#include "common/rules/rules_runs.h"

#include <string.h>

#include "common/base/text.h"

struct run_choice rules_choose_run(const struct rules *rules, const char *event_name,
                                   unsigned kind) {
  char begin[RULES_MAX_NAME + 8], end[sizeof begin];
  int length = (int)scope_name_length(event_name, kind);
  if (!length || !format_into(begin, sizeof begin, "%.*s_begin", length, event_name))
    return (struct run_choice){0};
  format_into(end, sizeof end, "%.*s_end", length, event_name);
  struct run_choice choice = {rules_choose(rules, begin, kind), rules_choose(rules, end, kind), 0};
  for (uint64_t left = choice.begin.conditional | choice.end.conditional; left; left &= left - 1) {
    unsigned rule = __builtin_ctzll(left);
    if (rule_matches(rules, rule, begin, kind) && rule_matches(rules, rule, end, kind))
      choice.whole |= left & -left;
  }
  return choice;
}

static bool has_bit(const uint64_t *bits, unsigned node) {
  return bits[node / 64] >> node % 64 & 1;
}

void facts_settle(struct rule_facts *facts, unsigned node, bool holds) {
  facts->known[node / 64] |= (uint64_t)1 << node % 64;
  facts->holds[node / 64] |= (uint64_t)holds << node % 64;
}

void facts_learn(struct rule_facts *facts, const struct rules *rules,
                 const struct run_choice *choice, enum scope_side side, rule_field_reader *read,
                 void *event) {
  uint64_t own = side == SIDE_BEGIN ? choice->begin.conditional : choice->end.conditional;
  for (uint64_t left = own | choice->whole; left; left &= left - 1) {
    const struct rule *rule = &rules->rule[__builtin_ctzll(left)];
    for (unsigned i = rule->first_node; i < rule->first_node + rule->node_count; i++) {
      if (!rule_node_compares(&rules->node[i]) || has_bit(facts->known, i))
        continue;
      struct rule_value value = read(event, i);
      if (value.kind != RULE_ABSENT || !(choice->whole & left & -left))
        facts_settle(facts, i, rule_node_holds(rules, &rules->node[i], &value));
    }
  }
}

static bool is_on(const struct rules *rules, unsigned node, const char *field) {
  return rule_node_compares(&rules->node[node]) &&
         !strcmp(rules->strings + rules->node[node].field, field);
}

void facts_learn_field(struct rule_facts *facts, const struct rules *rules, const char *field,
                       struct rule_value value) {
  for (unsigned i = 0; i < rules->node_count; i++)
    if (!has_bit(facts->known, i) && is_on(rules, i, field))
      facts_settle(facts, i, rule_node_holds(rules, &rules->node[i], &value));
}

void facts_merge(struct rule_facts *facts, const struct rule_facts *more) {
  for (unsigned i = 0; i < RULES_MAX_NODES / 64; i++) {
    facts->holds[i] |= more->holds[i] & ~facts->known[i];
    facts->known[i] |= more->known[i];
  }
}

void facts_close(struct rule_facts *facts) {
  memset(facts->known, 0xff, sizeof facts->known);
}

static enum truth evaluate(const struct rules *rules, unsigned index,
                           const struct rule_facts *facts) {
  const struct rule_node *node = &rules->node[index];
  if (rule_node_compares(node))
    return !has_bit(facts->known, index) ? PERHAPS : has_bit(facts->holds, index) ? YES : NO;
  enum truth left = evaluate(rules, node->left, facts);
  if (node->op == RULE_NOT)
    return YES - left;
  enum truth right = evaluate(rules, node->right, facts);
  return (node->op == RULE_AND) == (left < right) ? left : right;
}

enum truth rules_judge(const struct rules *rules, struct rule_choice choice,
                       const struct rule_facts *facts) {
  bool may[2] = {false, false}; /* Reject, and accept. */
  enum truth truth = NO;
  for (uint64_t left = choice.conditional; left && truth != YES;) {
    unsigned last = 63 - __builtin_clzll(left);
    const struct rule *rule = &rules->rule[last];
    truth = evaluate(rules, rule->first_node + rule->node_count - 1, facts);
    may[!rule->exclude] |= truth != NO;
    left &= ~((uint64_t)1 << last);
  }
  may[choice.otherwise] |= truth != YES;
  return !may[true] ? NO : may[false] ? PERHAPS : YES;
}

/* Runs that have not ended */

bool rules_ask_for_duration(const struct rules *rules, uint64_t chosen) {
  for (; chosen; chosen &= chosen - 1) {
    const struct rule *rule = &rules->rule[__builtin_ctzll(chosen)];
    for (unsigned i = 0; !rule->exclude && i < rule->node_count; i++)
      if (is_on(rules, rule->first_node + i, "duration"))
        return true;
  }
  return false;
}

/* The least duration past a comparison's number, from which on its result stays the same. */
static uint64_t settled_from(const struct rules *rules, unsigned index) {
  const struct rule_node *node = &rules->node[index];
  if (!is_on(rules, index, "duration") || node->op > RULE_GE || node->kind == RULE_TEXT)
    return RULES_NEVER;
  if (node->kind == RULE_UNSIGNED)
    return node->u + (node->u != RULES_NEVER);
  if (node->kind == RULE_SIGNED || node->f < 0)
    return 0;
  return node->f < 0x1p63 ? (uint64_t)node->f + 1 : RULES_NEVER;
}

uint64_t rules_accept_after(const struct rules *rules, struct rule_choice choice,
                            const struct rule_facts *facts) {
  uint64_t least = RULES_NEVER;
  for (unsigned i = 0; rules_ask_for_duration(rules, choice.conditional) && i < rules->node_count;
       i++) {
    struct rule_value so_far = {RULE_UNSIGNED, .u = settled_from(rules, i)};
    struct rule_facts then = *facts;
    for (unsigned j = 0; so_far.u < least && j < rules->node_count; j++)
      if (!has_bit(then.known, j) && settled_from(rules, j) <= so_far.u)
        facts_settle(&then, j, rule_node_holds(rules, &rules->node[j], &so_far));
    if (so_far.u < least && rules_judge(rules, choice, &then) == YES)
      least = so_far.u;
  }
  return least;
}
