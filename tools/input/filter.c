/* Applies the rules of -e to events that are read. */
#include "tools/input/filter.h"

#include <stdlib.h>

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
};

struct filter {
  struct rules rules;
  struct class_choice *classes;
  size_t class_count;
  const char *path, *key_file;
  const struct symbol_flags *symbols;
  unsigned flags;
  struct verdicts *verdicts; /* Made when first needed. */
};

struct filter *filter_new(const char *text, const char *path, const char *key_file, unsigned flags,
                          const struct symbol_flags *symbols) {
  struct filter *filter = must_have(calloc(1, sizeof *filter));
  struct rules_error error;
  if (!rules_parse(&filter->rules, text, &error)) {
    free(filter);
    die(EXIT_USAGE, "-e %s: column %u: %s", text, error.column, error.reason);
  }
  filter->path = path;
  filter->symbols = symbols;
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
      true,
      event->has_time && (rules_choose_run(&filter->rules, event->name, kind).whole ||
                          (is_function_event(event->name) &&
                           rules_choose(&filter->rules, event->name, kind).conditional)),
      rules_choose(&filter->rules, event->name, kind), run_class_of(event->event_class)};
  if (rules_level_rejects(&filter->rules, ctfread_class_level(event->event_class)))
    *class = (struct class_choice){.known = true};
  if (class->by_runs && !filter->verdicts)
    filter->verdicts =
        verdicts_new(&filter->rules, open_reader(filter->path, filter->key_file, filter->flags),
                     filter->flags & CTFREAD_FOLLOW, filter->symbols);
}

bool filter_accepts(struct filter *filter, const struct ctfread_item *event) {
  struct class_choice *class = &GROWN(filter->classes, filter->class_count, event->class_index);
  if (!class->known)
    learn(filter, event, class);
  if (!class->choice.conditional)
    return class->choice.otherwise;
  if (class->by_runs)
    return verdicts_pick(filter->verdicts, &class->run, event);
  return rules_accept(&filter->rules, class->choice, read_rule_field,
                      &(struct rule_reading){&filter->rules, &class->run, event});
}
