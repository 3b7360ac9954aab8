/* Applies the rules of -e to events that are read. */
#include "tools/input/filter.h"

#include <stdlib.h>

#include "common/format/constants.h"
#include "common/rules/rules_runs.h"
#include "tools/input/fields.h"
#include "tools/input/verdicts.h"
#include "tools/pack/key.h"
#include "tools/util/message.h"

struct class_choice {
  bool known;
  bool by_runs; /* A condition judges its scope's runs as a whole. */
  struct rule_choice choice;
  struct run_class run;
  bool has_constants;
  uint8_t meanings[RULES_MAX_NODES]; /* 0 unless the node has a constant. */
};

struct filter {
  struct rules rules;
  struct class_choice *classes;
  size_t class_count;
  const char *path, *key_file;
  const struct symbol_flags *symbols;
  struct machines *machines;
  unsigned flags;
  struct verdicts *verdicts; /* Made when first needed. */
};

struct filter *filter_new(const char *text, const char *path, const char *key_file, unsigned flags,
                          const struct symbol_flags *symbols, struct machines *machines) {
  struct filter *filter = must_have(calloc(1, sizeof *filter));
  struct rules_error error;
  if (!rules_parse(&filter->rules, text, &error)) {
    free(filter);
    die(EXIT_USAGE, "-e %s: column %u: %s", text, error.column, error.reason);
  }
  filter->path = path;
  filter->symbols = symbols;
  filter->machines = machines;
  filter->key_file = key_file;
  filter->flags =
      CTFREAD_ADDS_TRACES | CTFREAD_WITH_STATE | (flags & (CTFREAD_FOLLOW | CTFREAD_NEWEST_RUN));
  return filter;
}

void filter_free(struct filter *filter) {
  if (!filter)
    return;
  verdicts_free(filter->verdicts);
  free(filter->classes);
  free(filter);
}

void filter_refresh(struct filter *filter) {
  if (filter && filter->verdicts)
    verdicts_refresh(filter->verdicts);
}

void filter_forget_classes(struct filter *filter) {
  for (size_t i = 0; i < filter->class_count; i++)
    filter->classes[i].known = false;
}

void filter_check(const struct filter *filter, const struct ctfread *reader) {
  struct rules_check *check = must_have(calloc(1, sizeof *check));
  check->rules = &filter->rules;
  for (size_t i = 0; i < ctfread_class_count(reader); i++) {
    const struct ctfread_class *event_class = ctfread_class_at(reader, i);
    rules_check_event(check, ctfread_class_name(event_class), ctfread_class_kind(event_class));
    if (check->matching && filter->rules.node_count)
      offer_rule_fields(check, event_class);
  }
  bool fields_exist = rules_check_report(check, "-e");
  free(check);
  if (!fields_exist)
    exit(EXIT_USAGE);
}

static __attribute__((noinline)) void learn(struct filter *filter, const struct ctfread_item *event,
                                            struct class_choice *class) {
  unsigned kind = ctfread_class_kind(event->event_class);
  /* Events with no time cannot be told apart in another reader. */
  *class = (struct class_choice){
      .known = true,
      .by_runs = event->has_time && (rules_choose_run(&filter->rules, event->name, kind).whole ||
                                     (is_function_event(event->name) &&
                                      rules_choose(&filter->rules, event->name, kind).conditional)),
      .choice = rules_choose(&filter->rules, event->name, kind),
      .run = run_class_of(event->event_class)};
  for (unsigned i = 0; i < filter->rules.node_count; i++) {
    const struct rule_node *node = &filter->rules.node[i];
    unsigned meaning = rule_node_has_constant(node)
                           ? field_meaning(event->name, filter->rules.strings + node->field)
                           : 0;
    class->meanings[i] = meaning_has_names(meaning) ? meaning : 0;
    class->has_constants |= class->meanings[i] != 0;
  }
  if (rules_level_rejects(&filter->rules, ctfread_class_level(event->event_class)))
    *class = (struct class_choice){.known = true};
  if (class->by_runs && !filter->verdicts)
    filter->verdicts =
        verdicts_new(&filter->rules, open_reader(filter->path, filter->key_file, filter->flags),
                     filter->flags & CTFREAD_FOLLOW, filter->symbols);
}

bool filter_may_accept(const struct filter *filter, const struct ctfread_class *event_class) {
  struct rule_choice choice = rules_choose(&filter->rules, ctfread_class_name(event_class),
                                           ctfread_class_kind(event_class));
  return choice.otherwise || choice.conditional;
}

struct named_reading {
  struct rule_reading reading;
  const uint8_t *meanings;
  unsigned machine;
};

static struct rule_value read_named_field(void *context, unsigned node) {
  struct named_reading *named = context;
  const struct rules *rules = named->reading.rules;
  struct rule_value value = read_rule_field(&named->reading, node);
  unsigned meaning = value.kind == RULE_TEXT ? 0 : named->meanings[node];
  if (meaning_is_open(meaning)) {
    const struct ctfread_value *payload = named->reading.event->scope[CTFREAD_PAYLOAD];
    const struct ctfread_value *field =
        ctfread_member(payload, rules->strings + rules->node[node].field);
    meaning = field && field != payload->members ? meaning_after(meaning, (int32_t)field[-1].i) : 0;
  }
  value.meaning = meaning;
  value.machine = named->machine;
  return value;
}

bool filter_accepts(struct filter *filter, const struct ctfread_item *event) {
  struct class_choice *class = &GROWN(filter->classes, filter->class_count, event->class_index);
  if (!class->known)
    learn(filter, event, class);
  if (!class->choice.conditional)
    return class->choice.otherwise;
  if (class->by_runs)
    return verdicts_pick(filter->verdicts, &class->run, event);
  if (class->has_constants)
    return rules_accept(&filter->rules, class->choice, read_named_field,
                        &(struct named_reading){{&filter->rules, &class->run, event},
                                                class->meanings,
                                                machine_of(filter->machines, event->trace)});
  return rules_accept(&filter->rules, class->choice, read_rule_field,
                      &(struct rule_reading){&filter->rules, &class->run, event});
}
