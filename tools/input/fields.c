/* Gives conditions the fields of an event; see fields.h. */
#include "tools/input/fields.h"

#include <stdio.h>
#include <string.h>

#include "common/format/function_calls.h"

static void offer_field(struct rules_check *check, const char *path,
                        const struct ctfread_type *type) {
  while (ctfread_type_kind(type) == CTFREAD_NULL && ctfread_type_element(type))
    type = ctfread_type_element(type);
  enum ctfread_kind kind = ctfread_type_kind(type);
  bool is_number = kind == CTFREAD_UNSIGNED || kind == CTFREAD_SIGNED || kind == CTFREAD_FLOAT;
  const char *label = ctfread_type_label(type, 0, NULL);
  rules_check_field(check, path,
                    label                    ? HOLDS_LABEL
                    : is_number              ? HOLDS_NUMBER
                    : kind == CTFREAD_STRING ? HOLDS_TEXT
                                             : HOLDS_ANYTHING);
  for (size_t i = 0; (label = ctfread_type_label(type, i, NULL)); i++)
    rules_check_label(check, path, span_of(label));
}

/* Offers every path that ctfread_field() would find under `type`. */
static void offer_fields(struct rules_check *check, const struct ctfread_type *type,
                         const char *prefix) {
  while (type && ctfread_type_kind(type) == CTFREAD_NULL)
    type = ctfread_type_element(type);
  const struct ctfread_type *member;
  const char *name;
  for (size_t i = 0; (member = ctfread_type_member(type, i, &name)); i++) {
    char path[256];
    if ((size_t)snprintf(path, sizeof path, "%s%s%s", prefix, *prefix ? "." : "", name) >=
        sizeof path)
      continue;
    offer_field(check, path, member);
    offer_fields(check, member, path);
    if (ctfread_type_kind(type) == CTFREAD_VARIANT && ctfread_type_kind(member) == CTFREAD_STRUCT)
      for (size_t j = 0; ctfread_type_member(member, j, &name); j++) {
        snprintf(path, sizeof path, "%s.%s", prefix, name);
        offer_field(check, path, ctfread_type_member(member, j, &name));
      }
  }
}

void offer_rule_fields(struct rules_check *check, const struct ctfread_class *event_class) {
  for (int scope = CTFREAD_PAYLOAD; scope > CTFREAD_PACKET_HEADER; scope--)
    if (scope != CTFREAD_EVENT_HEADER)
      offer_fields(check, ctfread_class_type(event_class, scope), "");
  if (is_function_event(ctfread_class_name(event_class))) {
    rules_check_field(check, "duration", HOLDS_NUMBER);
    rules_check_field(check, "call_site", HOLDS_ANYTHING);
  }
  rules_check_field(check, "pid", HOLDS_NUMBER);
  rules_check_field(check, "tid", HOLDS_NUMBER);
  rules_check_context(check, "vpid", HOLDS_NUMBER);
}

static struct rule_value rule_value_of(const struct ctfread_value *value) {
  while (value->kind == CTFREAD_VARIANT)
    value = value->members;
  const char *label = ctfread_label(value, 0);
  struct rule_value result = {.u = value->u, .text = label, .length = label ? strlen(label) : 0};
  if (value->kind == CTFREAD_UNSIGNED || value->kind == CTFREAD_BOOL)
    result.kind = RULE_UNSIGNED;
  else if (value->kind == CTFREAD_SIGNED)
    result.kind = RULE_SIGNED;
  else if (value->kind == CTFREAD_FLOAT)
    result.kind = RULE_FLOAT;
  else if (value->kind == CTFREAD_STRING)
    result = (struct rule_value){.kind = RULE_TEXT, .text = value->text, .length = value->count};
  return result;
}

struct rule_value read_rule_field(void *event, unsigned node) {
  const struct rule_reading *reading = event;
  const struct ctfread_item *item = reading->event;
  const char *path = reading->rules->strings + reading->rules->node[node].field;
  const struct ctfread_value *value = ctfread_member(item->scope[CTFREAD_PAYLOAD], path);
  bool is_tid = !strcmp(path, "tid") || (!strcmp(path, "vtid") && reading->class->held_by >= 0);
  if (value || (!(is_tid && reading->class->held_by >= 0) && (value = ctfread_field(item, path))))
    return rule_value_of(value);
  int64_t id = is_tid                                          ? run_event_tid(reading->class, item)
               : !strcmp(path, "pid") || !strcmp(path, "vpid") ? ctfread_pid(item)
                                                               : -1;
  return (struct rule_value){.kind = id < 0 ? RULE_ABSENT : RULE_SIGNED, .i = id};
}
