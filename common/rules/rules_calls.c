/* Gives conditions what is known of a call; see rules_calls.h. */
#include "common/rules/rules_calls.h"

#include <string.h>

#include "common/base/log.h"

struct rule_choice rules_choose_call(const struct rules *rules, bool is_exit) {
  return rules_choose(rules, is_exit ? FUNCTION_EXIT_EVENT : FUNCTION_ENTRY_EVENT, 0);
}

/* False where the value is not known. */
static bool read_fact(const struct rules *rules, unsigned index, struct call_facts *facts,
                      struct rule_value *value) {
  const struct function_call *call = facts->call;
  const char *field = rules->strings + rules->node[index].field;
  bool is_known = facts->has_entry;
  *value = (struct rule_value){.kind = RULE_UNSIGNED};
  if (!strcmp(field, "duration")) {
    value->u = facts->duration;
    is_known = facts->has_duration;
  } else if (!strcmp(field, "function")) {
    value->u = call->function;
    if (rules->node[index].kind == RULE_TEXT && !(value->text = facts->name(facts)))
      return false;
    value->length = value->text ? strlen(value->text) : 0;
    is_known = true;
  } else if (!strcmp(field, "call_site")) {
    value->u = call->call_site;
  } else if (!strcmp(field, "sp")) {
    value->u = call->sp;
  } else if (!strcmp(field, "fp")) {
    value->u = call->fp;
  } else if (!strcmp(field, "code")) {
    value->u = call->code;
  } else {
    *value = facts->read_other ? facts->read_other(facts, index) : (struct rule_value){RULE_ABSENT};
    is_known = true;
  }
  facts->lacks_facts |= !is_known;
  return is_known;
}

enum truth call_judge(const struct rules *rules, struct rule_choice choice,
                      struct call_facts *facts) {
  struct rule_facts found = {0};
  struct rule_value value;
  facts->lacks_facts = false;
  for (uint64_t left = choice.conditional; left; left &= left - 1) {
    const struct rule *rule = &rules->rule[__builtin_ctzll(left)];
    for (unsigned i = rule->first_node; i < rule->first_node + rule->node_count; i++)
      if (rule_node_compares(&rules->node[i]) && read_fact(rules, i, facts, &value))
        facts_settle(&found, i, rule_node_holds(rules, &rules->node[i], &value));
  }
  return rules_judge(rules, choice, &found);
}

struct name_check name_check_of(const struct rules *rules) {
  struct name_check check = {.rules = rules};
  for (uint64_t left =
           rules_choose_call(rules, false).conditional | rules_choose_call(rules, true).conditional;
       left; left &= left - 1) {
    const struct rule *rule = &rules->rule[__builtin_ctzll(left)];
    for (unsigned i = rule->first_node; i < rule->first_node + rule->node_count; i++) {
      const struct rule_node *node = &rules->node[i];
      if (rule_node_compares(node) && node->kind == RULE_TEXT &&
          (node->op <= RULE_NE || node->op == RULE_GLOB || node->op == RULE_NOT_GLOB) &&
          !strcmp(rules->strings + node->field, "function"))
        check.unmet[check.count++] = i;
    }
  }
  return check;
}

void name_check_offer(struct name_check *check, const char *name) {
  for (unsigned i = check->count; i-- > 0;) {
    const struct rule_node *node = &check->rules->node[check->unmet[i]];
    const char *wanted = check->rules->strings + node->text;
    if (node->op <= RULE_NE ? !strcmp(wanted, name) : glob_matches(wanted, name, strlen(name)))
      check->unmet[i] = check->unmet[--check->count];
  }
}

void name_check_report(const struct name_check *check, const char *source, const char *where) {
  for (unsigned i = 0; i < check->count; i++) {
    const char *wanted = check->rules->strings + check->rules->node[check->unmet[i]].text;
    log_line("%s: warning: no function %s is named %s%s", source, where, wanted,
             strpbrk(wanted, "(<") ? "; leave out parameters and template arguments" : "");
  }
}
