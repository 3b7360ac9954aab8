/* Applies the rules of -e to events that are read. */
#include "tools/input/filter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/rules/rules_check.h"
#include "tools/util/message.h"

struct class_choice {
  bool known;
  struct rule_choice choice;
};

struct filter {
  struct rules rules;
  struct class_choice *classes;
  size_t class_count;
  const struct ctfread_item *event;
};

struct filter *filter_new(const char *text) {
  struct filter *filter = must_have(calloc(1, sizeof *filter));
  struct rules_error error;
  if (!rules_parse(&filter->rules, text, &error)) {
    free(filter);
    die(EXIT_USAGE, "-e %s: column %u: %s", text, error.column, error.reason);
  }
  return filter;
}

void filter_free(struct filter *filter) {
  if (filter)
    free(filter->classes);
  free(filter);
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
    rules_check_field(check, path);
    offer_fields(check, member, path);
    if (ctfread_type_kind(type) == CTFREAD_VARIANT && ctfread_type_kind(member) == CTFREAD_STRUCT)
      for (size_t j = 0; ctfread_type_member(member, j, &name); j++) {
        snprintf(path, sizeof path, "%s.%s", prefix, name);
        rules_check_field(check, path);
      }
  }
}

void filter_check(const struct filter *filter, const struct ctfread *reader) {
  struct rules_check *check = must_have(calloc(1, sizeof *check));
  check->rules = &filter->rules;
  for (size_t i = 0; i < ctfread_class_count(reader); i++) {
    const struct ctfread_class *event_class = ctfread_class_at(reader, i);
    rules_check_event(check, ctfread_class_name(event_class));
    if (!check->matching || !filter->rules.node_count)
      continue;
    for (int scope = CTFREAD_PAYLOAD; scope > CTFREAD_PACKET_HEADER; scope--)
      if (scope != CTFREAD_EVENT_HEADER)
        offer_fields(check, ctfread_class_type(event_class, scope), "");
    rules_check_field(check, "pid");
    rules_check_field(check, "tid");
  }
  bool fields_exist = rules_check_report(check, "-e");
  free(check);
  if (!fields_exist)
    exit(EXIT_USAGE);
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

static struct rule_value read_field(void *argument, unsigned node) {
  const struct filter *filter = argument;
  const char *path = filter->rules.strings + filter->rules.node[node].field;
  const struct ctfread_value *value = ctfread_field(filter->event, path);
  if (value)
    return rule_value_of(value);
  int64_t id = !strcmp(path, "pid")   ? ctfread_pid(filter->event)
               : !strcmp(path, "tid") ? ctfread_tid(filter->event)
                                      : -1;
  return (struct rule_value){.kind = id < 0 ? RULE_ABSENT : RULE_SIGNED, .i = id};
}

bool filter_accepts(struct filter *filter, const struct ctfread_item *event) {
  struct class_choice *known = &GROWN(filter->classes, filter->class_count, event->class_index);
  if (!known->known)
    *known = (struct class_choice){true, rules_choose(&filter->rules, event->name)};
  if (!known->choice.conditional)
    return known->choice.otherwise;
  filter->event = event;
  return rules_accept(&filter->rules, known->choice, read_field, filter);
}
