/* Rules as they bear on a run of a scope, whose fields come in two events.
 *
 * A rule that matches both of a scope's events judges the whole run. A field in its condition is
 * the begin's, or else the end's. The tracer and the readers keep only what each comparison gave.
 */
#pragma once

#include "common/rules/rules.h"

/* In this order, && is the lesser of two and || the greater. */
enum truth { NO, PERHAPS, YES };

/* A bit for each node of a list of rules. All zeros is to know nothing. */
struct rule_facts {
  uint64_t known[RULES_MAX_NODES / 64], holds[RULES_MAX_NODES / 64];
};

struct run_choice {
  struct rule_choice begin, end;
  uint64_t whole; /* The conditional rules of those two that match both events. */
};

/* From the name and kind of either event. For an event of no scope it is all zeros. */
struct run_choice rules_choose_run(const struct rules *rules, const char *event_name,
                                   unsigned kind);

void facts_settle(struct rule_facts *facts, unsigned node, bool holds);
/* Adds what one of a run's events tells. */
void facts_learn(struct rule_facts *facts, const struct rules *rules,
                 const struct run_choice *choice, enum scope_side side, rule_field_reader *read,
                 void *event);
/* Adds one field's value, for every comparison that is still open. */
void facts_learn_field(struct rule_facts *facts, const struct rules *rules, const char *field,
                       struct rule_value value);
/* Takes from `more` what `facts` does not know. */
void facts_merge(struct rule_facts *facts, const struct rule_facts *more);
/* No more is to come, so each comparison that is still open is false. */
void facts_close(struct rule_facts *facts);

enum truth rules_judge(const struct rules *rules, struct rule_choice choice,
                       const struct rule_facts *facts);

/* For a call or a run that has not ended: the least duration from which a rule with a condition on
 * `duration` accepts it, whatever else comes to be known. RULES_NEVER if there is none. */
#define RULES_NEVER UINT64_MAX
uint64_t rules_accept_after(const struct rules *rules, struct rule_choice choice,
                            const struct rule_facts *facts);
/* Whether it can be other than that, for some facts. */
bool rules_ask_for_duration(const struct rules *rules, uint64_t chosen);
