/* Judges whole runs ahead of the command's own reading; see verdicts.h. */
#include "tools/input/verdicts.h"

#include <stdlib.h>

#include "common/rules/rules_runs.h"
#include "tools/input/fields.h"
#include "tools/util/message.h"

enum { PART_PICKS = 1 << 17 };

struct judged_class {
  bool known;
  struct run_class run;
  struct run_choice choice;
};

struct waiting {
  struct half half;
  struct rule_facts facts;
  uint64_t key;
  size_t part;
  bool is_picked; /* As things stood when it came. */
};

struct verdicts {
  const struct rules *rules;
  struct ctfread *reader;
  struct judged_class *classes;
  struct pairs pairs;
  struct call_picker *calls; /* May be NULL. */
  struct map picked;         /* The events of `part`. */
  struct map crossing;       /* Verdicts that overrule those. */
  int64_t *starts;           /* Of each part but the first. */
  size_t class_count, start_count, start_capacity, part;
  bool follows, is_first_reading;
};

/* The same in every reader. */
static uint64_t key_of(const struct run_class *class, const struct ctfread_item *event) {
  uint64_t key = hash_more(class->name_hash + class->side, event->cycles);
  key = hash_more(hash_more(key, ctfread_pid(event)), ctfread_tid(event));
  /* Begins that were held may have one timestamp. */
  key = hash_more(key, (uint64_t)event->time_ns - (uint64_t)run_event_ns(class, event));
  return hash_more(key, run_id(class, event));
}

/* `other_part` is the part of the run's other event, or of this one if it has none. */
static void note(struct verdicts *self, uint64_t key, bool is_picked, size_t other_part) {
  struct map_entry *entry;
  if (other_part != self->part && !self->follows)
    map_put(&self->crossing, key)->value = is_picked;
  else if (is_picked)
    map_put(&self->picked, key);
  else if ((entry = map_find(&self->picked, key)))
    map_remove(&self->picked, entry);
}

static void note_call(void *self, uint64_t key, bool is_picked, size_t other_part) {
  note(self, key, is_picked, other_part);
}

static void forget(struct verdicts *self, struct half *half) {
  pairs_remove(&self->pairs, half);
  free(half);
}

static void forget_all(struct verdicts *self) {
  if (self->calls)
    call_picker_forget(self->calls);
  while (self->pairs.count)
    forget(self, TAILQ_FIRST(&self->pairs.all));
}

/* A begin that nothing has decided yet is not picked. An end is judged by its own fields. */
static void judge_alone(struct verdicts *self, const struct judged_class *class,
                        const struct ctfread_item *event, struct rule_facts facts) {
  bool is_end = class->run.side == SIDE_END;
  struct waiting waiting = {.facts = facts, .key = key_of(&class->run, event), .part = self->part};
  if (is_end)
    facts_close(&facts);
  waiting.is_picked =
      rules_judge(self->rules, is_end ? class->choice.end : class->choice.begin, &facts) == YES;
  if (waiting.is_picked)
    map_put(&self->picked, waiting.key);
  if (is_end && !class->run.is_async)
    return;
  if (self->pairs.count == PAIRS_MAX)
    forget(self, TAILQ_FIRST(&self->pairs.all));
  struct waiting *kept = must_have(malloc(sizeof *kept));
  *kept = waiting;
  pairs_add(&self->pairs, &kept->half, &class->run, event);
}

static void judge_pair(struct verdicts *self, const struct judged_class *class,
                       const struct ctfread_item *event, const struct rule_facts *own,
                       struct waiting *other) {
  bool is_end = class->run.side == SIDE_END;
  struct rule_facts facts = is_end ? other->facts : *own;
  facts_merge(&facts, is_end ? own : &other->facts);
  uint64_t apart = (uint64_t)run_event_ns(&class->run, event) - (uint64_t)other->half.time_ns;
  facts_learn_field(&facts, self->rules, "duration",
                    (struct rule_value){RULE_UNSIGNED, .u = is_end ? apart : -apart});
  facts_close(&facts);
  bool begin = rules_judge(self->rules, class->choice.begin, &facts) == YES;
  bool end = rules_judge(self->rules, class->choice.end, &facts) == YES;
  note(self, key_of(&class->run, event), is_end ? end : begin, other->part);
  if ((is_end ? begin : end) != other->is_picked && !(self->follows && other->part != self->part))
    note(self, other->key, !other->is_picked, other->part);
  forget(self, &other->half);
}

static void judge(struct verdicts *self, const struct ctfread_item *event) {
  struct judged_class *class = &GROWN(self->classes, self->class_count, event->class_index);
  if (!class->known)
    *class = (struct judged_class){
        true, run_class_of(event->event_class),
        rules_choose_run(self->rules, event->name, ctfread_class_kind(event->event_class))};
  if (!class->choice.whole)
    return;
  struct rule_facts facts = {0};
  facts_learn(&facts, self->rules, &class->choice, class->run.side, read_rule_field,
              &(struct rule_reading){self->rules, &class->run, event});
  struct half *other = pairs_find(&self->pairs, &class->run, event);
  if (other)
    judge_pair(self, class, event, &facts, (struct waiting *)other);
  else
    judge_alone(self, class, event, facts);
}

static void read_on(struct verdicts *self) {
  int64_t latest_ns = INT64_MIN;
  for (const struct ctfread_item *item; (item = ctfread_next(self->reader));) {
    bool is_event = item->kind == CTFREAD_EVENT && item->has_time;
    if (is_event && item->time_ns > latest_ns) {
      latest_ns = item->time_ns;
      if (self->is_first_reading && self->picked.count >= PART_PICKS) {
        GROWN(self->starts, self->start_capacity, self->start_count) = latest_ns;
        self->part = ++self->start_count;
        map_free(&self->picked);
      }
    }
    if (self->calls)
      call_picker_take(self->calls, item, self->part);
    if (is_event)
      judge(self, item);
  }
}

struct verdicts *verdicts_new(const struct rules *rules, struct ctfread *reader, bool follows,
                              const struct symbol_flags *symbols) {
  struct verdicts *self = must_have(calloc(1, sizeof *self));
  *self = (struct verdicts){rules, reader, .follows = follows, .is_first_reading = !follows};
  pairs_start(&self->pairs);
  self->calls = call_picker_new(rules, symbols, note_call, self);
  read_on(self);
  if (self->calls && !follows)
    call_picker_warn(self->calls);
  self->is_first_reading = false;
  return self;
}

void verdicts_free(struct verdicts *verdicts) {
  if (!verdicts)
    return;
  forget_all(verdicts);
  if (verdicts->calls)
    call_picker_free(verdicts->calls);
  pairs_free(&verdicts->pairs);
  map_free(&verdicts->picked);
  map_free(&verdicts->crossing);
  ctfread_close(verdicts->reader);
  free(verdicts->starts);
  free(verdicts->classes);
  free(verdicts);
}

void verdicts_refresh(struct verdicts *verdicts) {
  verdicts->part++;
  ctfread_refresh(verdicts->reader);
  read_on(verdicts);
}

static void go_to_part(struct verdicts *self, int64_t time_ns) {
  size_t part = self->part;
  while (part && time_ns < self->starts[part - 1])
    part--;
  while (part < self->start_count && time_ns >= self->starts[part])
    part++;
  if (part == self->part)
    return;
  self->part = part;
  forget_all(self);
  map_free(&self->picked);
  ctfread_seek(self->reader, part ? self->starts[part - 1] : INT64_MIN,
               part < self->start_count ? self->starts[part] - 1 : INT64_MAX);
  read_on(self);
}

bool verdicts_pick(struct verdicts *verdicts, const struct run_class *class,
                   const struct ctfread_item *event) {
  uint64_t key = class->side ? key_of(class, event) : call_event_key(event);
  struct map_entry *entry = map_find(&verdicts->crossing, key);
  if (entry)
    return entry->value;
  if (verdicts->start_count)
    go_to_part(verdicts, event->time_ns);
  entry = map_find(&verdicts->picked, key);
  if (entry && verdicts->follows)
    map_remove(&verdicts->picked, entry);
  return entry;
}
