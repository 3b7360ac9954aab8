/* What conditions say of a call of an instrumented function, when recording and when reading.
 *
 * A condition sees the whole call from both of its events: the entry's fields, the function's name
 * as the text of `function`, and `duration`. These become known one after another, so a verdict may
 * be PERHAPS. */
#pragma once

#include "common/format/function_calls.h"
#include "common/rules/rules_runs.h"

struct call_facts {
  const struct function_call *call;
  bool has_entry; /* If not, only `function` counts. */
  bool has_duration;
  uint64_t duration;
  /* Asked only where a condition needs it. With no name, such a comparison stays open. */
  const char *(*name)(struct call_facts *facts);
  /* May be NULL: for the fields that are not the call's. */
  rule_field_reader *read_other;
  /* Set by a verdict: whether it had to do without the entry or the duration. */
  bool lacks_facts;
};

struct rule_choice rules_choose_call(const struct rules *rules, bool is_exit);
enum truth call_judge(const struct rules *rules, struct rule_choice choice,
                      struct call_facts *facts);

/* Finds the names in rules that no function has. */
struct name_check {
  const struct rules *rules;
  uint8_t unmet[RULES_MAX_NODES]; /* Nodes. */
  unsigned count;
};

struct name_check name_check_of(const struct rules *rules);
void name_check_offer(struct name_check *check, const char *name);
/* `where` follows "no function". */
void name_check_report(const struct name_check *check, const char *source, const char *where);
