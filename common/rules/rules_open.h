/* Rules as they bear on a call or a scope that has not ended, and so has no event yet. */
#pragma once

#include "common/rules/rules.h"

struct open_values {
  uint64_t duration; /* So far. */
  const char *field; /* The one other field that is known, or NULL. */
  struct rule_value value;
};

/* Whether a rule with a condition on `duration` will accept the event, however late it comes and
 * whatever its other fields hold. */
bool rules_accept_open(const struct rules *rules, const char *event_name,
                       const struct open_values *values);
