/* Makes deadlocks and long open calls causes of snapshots; see hangs.h. */
#include "libctftrace/drain/hangs.h"

#include <string.h>

#include "common/base/sys.h"
#include "common/format/environment.h"
#include "common/rules/rules_runs.h"
#include "libctftrace/drain/calls.h"
#include "libctftrace/drain/classes.h"
#include "libctftrace/drain/clock.h"
#include "libctftrace/drain/snapshot.h"
#include "libctftrace/ring/waits.h"

/* Some programs unlock a mutex from another thread than its owner, so a cycle has to last. */
#define LEAST_DEADLOCK (250 * MILLISECOND)

struct search {
  struct drain *drain;
  struct member *member;
  uint64_t now, frequency;
  struct rules triggers;
  uint32_t count;
  struct wait waits[];
};

bool hangs_need_rounds(const struct drain *drain) {
  return memmem(drain->settings.triggers, sizeof drain->settings.triggers, "duration", 8);
}

static uint64_t age_ns(const struct search *search, uint64_t began) {
  return began < search->now ? ticks_to_ns(search->now - began, search->frequency) : 0;
}

static struct activity *activity_at(const struct search *search, uint32_t index) {
  return &buffer_activities(search->member->buffer->header)[index];
}

/* A cycle is known by its youngest wait, which closed it. */
static const struct wait *youngest_in_cycle(const struct search *search, const struct wait *first) {
  const struct wait *youngest = first;
  for (const struct wait *wait = first; (wait = &search->waits[wait->next - 1]) != first;)
    if (wait->call.began > youngest->call.began)
      youngest = wait;
  return youngest;
}

static void look_for_deadlocks(struct search *search) {
  for (const struct wait *wait = search->waits; wait < search->waits + search->count; wait++) {
    uint64_t *told = &activity_at(search, wait->activity)->deadlocked;
    if (!wait->deadlock || youngest_in_cycle(search, wait) != wait || *told == wait->call.began)
      continue;
    if (age_ns(search, wait->call.began) < LEAST_DEADLOCK) {
      search->member->may_deadlock = true;
      continue;
    }
    *told = wait->call.began;
    snapshot_request(search->drain, CAUSE_DEADLOCK, search->member->serial);
  }
}

/* As drain_trigger_snapshot(), except that what has to wait is found again in a later round. */
static void trigger(struct search *search, const char *name, uint64_t after_ns, uint64_t began,
                    uint64_t *told) {
  struct drain *drain = search->drain;
  char cause[DESCRIPTION_MAX_NAME + 32];
  if (age_ns(search, began) < after_ns)
    return;
  if (!drain->journal->cause[0]) {
    uint64_t now = monotonic_ns();
    if (now < LOAD(drain->page->next_trigger_ns))
      return;
    STORE(drain->page->next_trigger_ns, now + drain->settings.snapshot_interval_ns);
    format_into(cause, sizeof cause, "event %s, still open", name);
    snapshot_request(drain, cause, search->member->serial);
  }
  *told = began;
}

/* A call's object is the first field of its event. */
static void judge_call(struct search *search, const struct wait *wait) {
  uint64_t *told = &activity_at(search, wait->activity)->call_triggered;
  char name[DESCRIPTION_MAX_NAME];
  if (wait->call.began <= *told || !class_name_of(search->drain, wait->call.class, name))
    return;
  const char *description = class_with_id(search->drain, wait->call.class % CHANNEL_COUNT,
                                          wait->call.class / CHANNEL_COUNT)
                                ->description;
  const struct rules *triggers = &search->triggers;
  struct rule_facts facts = {0};
  struct field_place place;
  if (description_find(description, "fd", &place) && !place.index)
    facts_learn_field(&facts, triggers, "fd",
                      (struct rule_value){RULE_SIGNED, .i = (int32_t)wait->call.object});
  else if (description_find(description, "lock", &place) && !place.index)
    facts_learn_field(&facts, triggers, "lock",
                      (struct rule_value){RULE_UNSIGNED, .u = wait->call.object});
  trigger(search, name, rules_accept_after(triggers, rules_choose(triggers, name, 0), &facts),
          wait->call.began, told);
}

static void judge_scope(struct search *search, struct activity *activity,
                        const struct watched_scope *scope) {
  char name[DESCRIPTION_MAX_NAME];
  struct watched_scope run;
  if (!scope_read(scope, &run) || !run.after_ms || run.began <= activity->scope_triggered ||
      !class_name_of(search->drain, run.class & ~SCOPE_IS_HELD, name))
    return;
  size_t length = scope_name_length(name, 0);
  if (length && format_into(name + length, sizeof name - length, "_end"))
    trigger(search, name, run.after_ms * MILLISECOND, run.began, &activity->scope_triggered);
}

static void look_for_triggers(struct search *search, uint32_t threads) {
  struct rules_error error;
  if (!rules_parse(&search->triggers, search->drain->settings.triggers, &error) ||
      classes_import(search->drain, search->member))
    return;
  for (uint32_t i = 0; i < search->count; i++)
    judge_call(search, &search->waits[i]);
  for (uint32_t i = 0; i < threads; i++)
    for (int scope = 0; scope < WATCHED_SCOPES; scope++)
      judge_scope(search, activity_at(search, i), &activity_at(search, i)->scopes[scope]);
}

void hangs_look_for(struct drain *drain, struct member *member) {
  struct buffer_header *header = member->buffer->header;
  uint32_t threads = activity_count(header);
  bool for_triggers = hangs_need_rounds(drain);
  bool for_deadlocks = drain->settings.snapshot_on_deadlock && LOAD(header->has_had_cycle);
  size_t size = sizeof(struct search) + (size_t)threads * CALL_DEPTH * sizeof(struct wait);
  struct search *search = threads && (for_triggers || for_deadlocks) ? pages_alloc(size) : NULL;
  if (!search)
    return;
  search->drain = drain;
  search->member = member;
  search->frequency = drain_frequency(drain);
  search->now = drain_now(drain);
  search->count = waits_read(header, threads, search->waits);
  member->may_deadlock = false;
  if (for_deadlocks)
    look_for_deadlocks(search);
  if (for_triggers)
    look_for_triggers(search, threads);
  pages_free(search, size);
}
