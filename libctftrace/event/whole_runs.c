/* Holds begins back until their runs are decided; see whole_runs.h.
 *
 * Another process cannot know what a begin held. So an async end that finds no begin here is
 * written, and marks its scope as `crossing` for the whole recording. From then on no process keeps
 * back that scope's begins, and each writes those that it has. */
#include "libctftrace/event/whole_runs.h"

#include "common/base/sys.h"
#include "libctftrace/ctf/description.h"
#include "libctftrace/event/space.h"
#include "libctftrace/event/watch.h"
#include "libctftrace/session/requests.h"
#include "libctftrace/stacks/stacks.h"
#include "libctftrace/state/durations.h"

struct judging {
  struct thread *thread;
  struct event_class *class;
  const struct event_values *event;
  struct late_writer late;
  struct run_conditions own;
  uint64_t key, ticks;
};

static bool has_overflowed; /* Some run has had no record, or has lost it. */
static bool has_kept_async;
static uint64_t crossing_seen;

static bool is_async(unsigned kind) {
  return kind >= CTFTRACE_CLASS_ASYNC_BEGIN;
}

static uint64_t crossing_bit(const struct event_class *class) {
  return (uint64_t)1 << (LOAD(class->scope) >> 26);
}

static uint64_t crossing(void) {
  return LOAD(process.recording.page->crossing);
}

/* The runs of an undeclared scope have no number, and nest on their thread. */
static uint64_t key_of(const struct judging *self) {
  uint64_t key = self->own.kind ? self->event->run : self->thread->tid;
  for (int round = 0; round < 2; round++) {
    key = (key ^ key >> 31) * 0x9e3779b97f4a7c15;
    key += !round && (!self->own.kind || is_async(self->own.kind)) ? LOAD(self->class->scope) : 0;
  }
  return key ^ key >> 29;
}

static void stop_watching(struct held_run *run) {
  if (run->watch && run->epoch == LOAD(process.epoch))
    watch_end(run->watch, run->ticks);
  run->watch = NULL;
}

/* A begin from before this recording has no time in it. */
static void write_kept(struct late_writer late, struct held_run *run) {
  if (run->is_kept && duration_is_known(run->ticks))
    late.write(late.context, run);
  run->is_written |= run->is_kept;
  STORE(run->is_kept, false);
}

static void let_go(struct late_writer late, uint64_t scopes) {
  struct held_run *run;
  uint64_t key;
  for (uint32_t position = 0; (run = held_take_async(&position, &key)); held_put(run, key))
    if (run->epoch == LOAD(process.epoch) && crossing_bit(run->class) & scopes) {
      stop_watching(run);
      write_kept(late, run);
    }
}

bool runs_may_cross(void) {
  return LOAD(has_kept_async) && LOAD(process.recording.page->serials) > 1;
}

void runs_let_go(struct late_writer late) {
  let_go(late, UINT64_MAX);
}

static void keep(const struct judging *self, struct held_run *run, const void *caller) {
  const struct event_values *event = self->event;
  STORE(run->class, self->class);
  run->caller = caller;
  run->run = event->run;
  run->tid = self->thread->tid;
  run->cpu = process.context & CONTEXT_CPU ? current_cpu() : 0;
  run->stack = LOAD(self->class->plan) & PLAN_STACK ? stack_of_caller(caller) : 0;
  run->missing = event->missing;
  run->size = event->size;
  memcpy(run->payload, event->payload, event->size);
  if (run->is_async && !LOAD(has_kept_async))
    STORE(has_kept_async, true);
}

static struct held_run *new_record(const struct judging *self) {
  bool is_old;
  struct held_run *run = held_claim(self->key, &is_old);
  if (!run || is_old)
    STORE(has_overflowed, true);
  if (run && is_old) {
    stop_watching(run);
    if (run->rules == self->own.stamp)
      write_kept(self->late, run);
  }
  return run;
}

static enum verdict judge_begin(const struct judging *self, const void *caller) {
  const struct run_rules *events = &self->own.events, *triggers = &self->own.triggers;
  enum truth fires = rules_judge(triggers->rules, triggers->choice->begin, &triggers->facts);
  enum truth picked = rules_judge(events->rules, events->choice->begin, &events->facts);
  bool crosses = is_async(self->own.kind) && crossing() & crossing_bit(self->class);
  enum truth wanted = larger(picked, fires);
  struct held_run *run = new_record(self);
  /* Pairs with the fence in held_has_scope(): that sees this record, or this sees the new rules. */
  bool is_kept =
      wanted == PERHAPS && run && !crosses && self->event->size <= HELD_PAYLOAD_MAX &&
      __atomic_load_n(&process.header->rules_generation, __ATOMIC_SEQ_CST) == self->own.generation;
  bool is_written = wanted != NO && !is_kept;
  if (run) {
    STORE(run->ticks, self->ticks);
    STORE(run->is_async, is_async(self->own.kind));
    STORE(run->is_kept, is_kept);
    run->is_written = is_written;
    run->has_triggered = fires == YES;
    run->rules = self->own.stamp;
    STORE(run->epoch, LOAD(process.epoch));
    run->events = events->facts;
    run->triggers = triggers->facts;
    if (is_kept)
      keep(self, run, caller);
    uint64_t after_ns =
        crosses || fires == YES
            ? RULES_NEVER
            : rules_accept_after(triggers->rules, triggers->choice->end, &run->triggers);
    run->watch = after_ns == RULES_NEVER && !is_kept
                     ? NULL
                     : watch_begin(self->thread, self->class, self->ticks, after_ns, is_kept);
    held_put(run, self->key);
  }
  return fires == YES ? VERDICT_TRIGGER : is_written ? VERDICT_WRITE : VERDICT_REJECT;
}

/* Completes what the end told with what its begin did, if that is not NULL. */
static void join(struct run_rules *list, const struct rule_facts *begin, uint64_t duration) {
  if (begin && (list->choice->begin.conditional | list->choice->end.conditional)) {
    struct rule_facts end = list->facts;
    list->facts = *begin;
    facts_merge(&list->facts, &end);
    facts_learn_field(&list->facts, list->rules, "duration",
                      (struct rule_value){RULE_UNSIGNED, .u = duration});
  }
  facts_close(&list->facts);
}

static bool holds(const struct run_rules *list, struct rule_choice choice) {
  return rules_judge(list->rules, choice, &list->facts) == YES;
}

static enum verdict judge_end(struct judging *self) {
  struct run_rules *events = &self->own.events, *triggers = &self->own.triggers;
  struct held_run *run = held_take(self->key);
  /* The parent has this begin too, and will not learn that it was ended here. */
  if (run && run->is_async && run->epoch != LOAD(process.epoch)) {
    held_drop(run);
    run = NULL;
  }
  bool is_known = run && run->rules == self->own.stamp;
  uint64_t duration = run ? duration_between(run->ticks, self->ticks) : 0;
  join(events, is_known ? &run->events : NULL, duration);
  join(triggers, is_known ? &run->triggers : NULL, duration);
  bool fires = holds(triggers, triggers->choice->end) &&
               !(run && run->has_triggered && triggers->choice->whole);
  bool is_written = holds(events, events->choice->end);
  bool may_be_picked = events->choice->end.otherwise || events->choice->end.conditional;
  if (run) {
    bool is_begin_picked = is_known && (holds(events, events->choice->begin) ||
                                        holds(triggers, triggers->choice->begin));
    /* A begin that went out undecided must not be left without its end. */
    is_written |=
        may_be_picked && (is_known ? run->is_written && !holds(events, events->choice->begin)
                                   : run->is_written || run->is_kept);
    stop_watching(run);
    bool was_kept = run->is_kept;
    if (is_begin_picked || (!is_known && may_be_picked))
      write_kept(self->late, run);
    held_drop(run);
    /* It may have been the last reason for this scope to come here; see run_plan(). */
    if (was_kept && !is_known && !events->choice->whole && !triggers->choice->whole)
      slots_make_stale(process.header);
  } else if (is_async(self->own.kind)) {
    is_written |= may_be_picked;
    if (!(crossing() & crossing_bit(self->class)) && LOAD(process.recording.page->serials) > 1)
      __atomic_fetch_or(&process.recording.page->crossing, crossing_bit(self->class),
                        __ATOMIC_RELAXED);
  } else {
    is_written |= may_be_picked && (self->own.kind ? self->event->run : LOAD(has_overflowed));
  }
  return fires ? VERDICT_TRIGGER : is_written ? VERDICT_WRITE : VERDICT_REJECT;
}

enum verdict run_judge(struct thread *thread, struct lane *lane, struct event_class *class,
                       const struct event_values *event, const void *caller, uint64_t ticks,
                       struct late_writer late) {
  struct judging self = {thread, class, event, late, .ticks = ticks};
  if (!conditions_learn(&lane->conditions, event, &self.own))
    return VERDICT_WRITE;
  self.key = key_of(&self);
  uint64_t scopes = crossing();
  if (scopes != LOAD(crossing_seen)) {
    STORE(crossing_seen, scopes);
    let_go(late, scopes);
  }
  return self.own.side == SIDE_BEGIN ? judge_begin(&self, caller) : judge_end(&self);
}
