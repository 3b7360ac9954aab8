/* The fields of an event that is read, as the conditions of rules see them. */
#pragma once

#include "common/rules/rules_check.h"
#include "tools/input/pairs.h"

/* The `event` of read_rule_field(). */
struct rule_reading {
  const struct rules *rules;
  const struct run_class *class;
  const struct ctfread_item *event;
};

rule_field_reader read_rule_field;

/* Shows a check every field that read_rule_field() can find in the events of a class. */
void offer_rule_fields(struct rules_check *check, const struct ctfread_class *event_class);
