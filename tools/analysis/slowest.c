/* The longest runs of each scope, and who held the locks that they waited for.
 *
 * A wait's event names the thread that held the lock as the wait began: a sighting. If that thread
 * was in a call then, it held the lock for the whole call. Sightings are matched with the runs that
 * were kept once the pass is over, since a wait may end after the run that it waited for. */
#include "tools/analysis/slowest.h"

#include <stdlib.h>

#include "tools/analysis/details.h"
#include "tools/analysis/handlers.h"
#include "tools/analysis/runs.h"
#include "tools/util/message.h"

enum { SIGHTINGS_MAX = 64 }; /* Of one lock: those of its longest waits. */

struct slow_run {
  const struct scope *scope;
  const struct thread *thread;
  int64_t start_ns, end_ns;
  uint64_t duration;
  bool nests, has_parts;
  struct run_detail *detail; /* May be NULL. */
  struct kept_fields second;
  struct run_fields fields;

  /* Once the pass is over. */
  struct cell label;
  struct slow_run *around; /* The nearest run that was kept. */
};

struct stretch_of_time {
  int64_t start_ns, end_ns;
};

struct sighting {
  const struct thread *holder;
  struct stretch_of_time wait;
  uint64_t wait_ns;
  struct stretch_of_time held; /* Once the pass is over; empty if nothing is known. */
};

struct sightings { /* Keyed by their lock. */
  struct sighting *all;
  size_t count, capacity;
  uint64_t floor_ns;
};

void slowest_note_holder(struct details *details, const struct lock *lock,
                         const struct thread *holder, int64_t start_ns, int64_t end_ns,
                         uint64_t wait_ns) {
  struct sightings *seen = dict_get(&details->sightings, &lock, sizeof(void *), sizeof *seen, NULL);
  struct sighting sighting = {holder, {start_ns, end_ns}, .wait_ns = wait_ns};
  if (seen->count < SIGHTINGS_MAX) {
    GROWN(seen->all, seen->capacity, seen->count) = sighting;
    seen->count++;
  } else if (wait_ns > seen->floor_ns) {
    struct sighting *least = seen->all;
    for (size_t i = 1; i < seen->count; i++)
      least = seen->all[i].wait_ns < least->wait_ns ? &seen->all[i] : least;
    seen->floor_ns = least->wait_ns;
    if (wait_ns > least->wait_ns)
      *least = sighting;
  }
}

void slowest_add(struct details *details, const struct finished *finished) {
  struct scope *scope = finished->scope;
  size_t most = details->options.slowest;
  if (scope->slow_count < most) {
    scope->slowest =
        grow_to_hold(scope->slowest, &scope->slow_capacity, scope->slow_count, sizeof(void *));
    scope->slowest[scope->slow_count++] = must_have(calloc(1, sizeof(struct slow_run)));
  }
  size_t at = scope->slow_count - 1;
  struct slow_run *slow = scope->slowest[at];
  for (; at && scope->slowest[at - 1]->duration < finished->duration; at--)
    scope->slowest[at] = scope->slowest[at - 1];
  scope->slowest[at] = slow;
  if (slow->detail)
    detail_release(details, slow->detail);
  *slow = (struct slow_run){scope,
                            finished->thread,
                            finished->start_ns,
                            finished->end_ns,
                            finished->duration,
                            finished->nests,
                            finished->has_parts,
                            .second = slow->second};
  slow->fields = fields_of_run(details, finished->run, finished->last, &slow->second);
  if (finished->run) {
    slow->detail = finished->run->detail;
    finished->run->detail = NULL;
  }
  if (scope->slow_count == most)
    scope->slow_floor_ns = scope->slowest[most - 1]->duration + 1;
}

void slowest_free(struct analysis *analysis) {
  DICT_EACH(struct scope, scope, analysis->scopes) {
    for (size_t i = 0; i < scope->slow_count; i++) {
      if (scope->slowest[i]->detail)
        detail_release(analysis->details, scope->slowest[i]->detail);
      free(scope->slowest[i]->second.values);
      free(scope->slowest[i]);
    }
    free(scope->slowest);
  }
  DICT_EACH(struct sightings, seen, analysis->details->sightings)
    free(seen->all);
  dict_free(&analysis->details->sightings);
}

/* Finding what a thread was doing */

/* The kept runs that are known to have had their threads: by thread, and then by start. */
struct index {
  struct slow_run **runs;
  size_t count, capacity;
};

static bool had_its_thread(const struct slow_run *slow) {
  return slow->nests && scope_has_self(slow->scope);
}

static int compare_runs(const void *left, const void *right) {
  const struct slow_run *a = *(struct slow_run *const *)left, *b = *(struct slow_run *const *)right;
  return ORDER(dict_index(a->thread), dict_index(b->thread)) ?: ORDER(a->start_ns, b->start_ns) ?: ORDER(b->end_ns, a->end_ns);
}

/* `slow` or the nearest around it that lasts until then. */
static struct slow_run *lasting_until(struct slow_run *slow, const struct thread *thread,
                                      int64_t time_ns) {
  while (slow && slow->end_ns < time_ns)
    slow = slow->around;
  return slow && slow->thread == thread ? slow : NULL;
}

static struct index index_runs(struct analysis *analysis) {
  struct index index = {0};
  DICT_EACH(const struct scope, scope, analysis->scopes)
    for (size_t i = 0; i < scope->slow_count; i++) {
      struct slow_run *slow = scope->slowest[i];
      slow->label = fields_label(analysis, slow->fields);
      if (!had_its_thread(slow))
        continue;
      index.runs = grow_to_hold(index.runs, &index.capacity, index.count, sizeof(void *));
      index.runs[index.count++] = slow;
    }
  if (index.count)
    qsort(index.runs, index.count, sizeof(void *), compare_runs);
  for (size_t i = 1; i < index.count; i++)
    index.runs[i]->around =
        lasting_until(index.runs[i - 1], index.runs[i]->thread, index.runs[i]->end_ns);
  return index;
}

/* The innermost, or NULL. */
static struct slow_run *run_at(const struct index *index, const struct thread *thread,
                               int64_t time_ns) {
  struct slow_run **runs = index->runs;
  size_t begun = PARTITION_POINT(i, index->count,
                                 (ORDER(dict_index(runs[i]->thread), dict_index(thread))
                                      ?: ORDER(runs[i]->start_ns, time_ns)) <= 0);
  return begun ? lasting_until(runs[begun - 1], thread, time_ns) : NULL;
}

/* `slow` or the nearest around it that has fields; or NULL. */
static const struct slow_run *with_fields(const struct slow_run *slow) {
  while (slow && !slow->label.present)
    slow = slow->around;
  return slow;
}

static const char *title_of(struct analysis *analysis, const struct slow_run *slow) {
  return !slow ? NULL
         : slow->label.present
             ? analysis_text(analysis, "%s %s", slow->scope->name, slow->label.text)
             : slow->scope->name;
}

static struct stretch_of_time longest_call(const struct part *part) {
  return (struct stretch_of_time){part->end_ns - (int64_t)part->max_ns, part->end_ns};
}

static void match_sighting(const struct index *index, const struct lock *lock,
                           struct sighting *sighting) {
  int64_t seen_ns = sighting->wait.start_ns;
  for (struct slow_run *slow = run_at(index, sighting->holder, seen_ns); slow; slow = slow->around)
    for (size_t i = 0; slow->detail && i < slow->detail->part_count; i++) {
      struct part *part = &slow->detail->parts[i];
      struct stretch_of_time call = longest_call(part);
      if (part->keeps_locks && part->lock != lock && call.start_ns < seen_ns &&
          seen_ns < call.end_ns && call.end_ns <= sighting->wait.end_ns) {
        part->holding = part->holding ?: lock;
        sighting->held = call;
      }
    }
}

/* Rows */

const struct column part_columns[] = {
    [PART_TIME] = {"time_ns", "time", CELL_TIME, IN_TEXT},
    [PART_COUNT] = {"count", "count", CELL_COUNT, IN_TEXT},
    [PART_MAX] = {"max_ns", "max", CELL_TIME, IN_PAGE},
    [PART_KIND] = {"kind", "kind", CELL_TEXT, IN_TEXT},
    [PART_NAME] = {"name", "name", CELL_TEXT, IN_TEXT},
    [PART_OBJECT] = {"object", "on", CELL_TEXT, IN_TEXT},
    [PART_HOLDING] = {"holding", "holding", CELL_TEXT, IN_TEXT},
    [PART_HELD_BY] = {"held_by", "held by", CELL_TEXT, IN_TEXT},
    [PART_HELD] = {"held_ns", "held for", CELL_TIME, IN_PAGE},
    {"holder", "holder", CELL_TEXT, IN_JSON_ONLY},
    {"holder_tid", "holder's tid", CELL_ID, IN_JSON_ONLY},
    {"holder_scope", "holder's scope", CELL_TEXT, IN_JSON_ONLY},
    {"holder_fields", "holder's fields", CELL_TEXT, IN_JSON_ONLY},
    {0},
};

struct hold {
  const struct thread *holder;
  int64_t at_ns;
  uint64_t held_ns; /* 0 if it is known only for that moment. */
};

/* Whoever is known to have held the lock for most of the wait; or else the holder at its start. */
static struct hold hold_of(const struct details *details, const struct part *part) {
  struct stretch_of_time wait = longest_call(part);
  const struct sightings *seen = dict_find(&details->sightings, &part->lock, sizeof(void *));
  for (size_t i = 0; seen && i < seen->count; i++) {
    const struct sighting *sighting = &seen->all[i];
    int64_t from_ns = later_of(wait.start_ns, sighting->held.start_ns);
    uint64_t held_ns = time_between(from_ns, earlier_of(wait.end_ns, sighting->held.end_ns));
    if (held_ns > part->max_ns / 2)
      return (struct hold){sighting->holder, from_ns, held_ns};
  }
  return (struct hold){part->holder, wait.start_ns, 0};
}

static void add_part_row(struct analysis *analysis, const struct index *index, struct table *table,
                         const struct part *part) {
  static const char *const kinds[] = {"scope", "lock", "idle", "call", "cpu"};
  struct hold hold = hold_of(analysis->details, part);
  const struct thread *holder = hold.holder;
  const struct slow_run *run = holder ? run_at(index, holder, hold.at_ns) : NULL;
  run = with_fields(run) ?: run;
  const char *held_by =
      holder ? analysis_text(analysis, "%s%s%s %lld%s", title_of(analysis, run) ?: "",
                             run ? " (" : "", holder->name, (long long)holder->tid, run ? ")" : "")
             : NULL;
  ADD_ROW(table, number_cell(part->time_ns), number_cell(part->count),
          number_unless(part->kind == PART_OF_CPU, part->max_ns), text_cell(kinds[part->kind]),
          text_cell(part->name ?: "(others)"), text_cell(part->object),
          text_cell(part->holding ? part->holding->name : NULL), text_cell(held_by),
          number_unless(!hold.held_ns, hold.held_ns), text_cell(holder ? holder->name : NULL),
          id_cell(holder ? holder->tid : -1), text_cell(run ? run->scope->name : NULL),
          run ? fields_json(analysis, run->fields) : (struct cell){0});
}

static struct cell parts_cell(struct analysis *analysis, const struct index *index,
                              const struct slow_run *slow) {
  if (!slow->has_parts || !had_its_thread(slow) || analysis->options.filtered)
    return (struct cell){0};
  const struct image *image = slow->thread->image;
  bool has_calls = sees_calls(analysis, image, slow->start_ns, slow->end_ns);
  bool has_samples = has_all_samples(analysis, image, slow->start_ns, slow->end_ns);
  struct table *table = table_new(part_columns);
  for (size_t i = 0; slow->detail && i < slow->detail->part_count; i++) {
    const struct part *part = &slow->detail->parts[i];
    if (part->kind == PART_OF_SCOPE || (part->kind == PART_OF_CPU ? has_samples : has_calls))
      add_part_row(analysis, index, table, part);
  }
  table_sort(table, PART_TIME);
  return table_cell(table);
}

const struct column slowest_columns[] = {
    {"duration_ns", "time", CELL_TIME, IN_TEXT},
    {"start_ns", "start", CELL_TIME, IN_PAGE},
    {"pid", "pid", CELL_ID, IN_TEXT_IF_SEVERAL},
    {"tid", "tid", CELL_ID, IN_JSON_ONLY},
    {"thread", "thread", CELL_TEXT, IN_PAGE},
    {"name", "name", CELL_TEXT, IN_TEXT},
    {"label", "fields", CELL_TEXT, IN_TEXT_IF_KNOWN},
    {"fields", "fields", CELL_TEXT, IN_JSON_ONLY},
    {"within", "within", CELL_TEXT, IN_PAGE},
    {"parts", "largest part", CELL_TABLE, IN_TEXT},
    {0},
};

void fill_slowest(struct analysis *analysis, struct table *table) {
  if (!analysis->details)
    return;
  struct index index = index_runs(analysis);
  DICT_EACH(struct sightings, seen, analysis->details->sightings)
    for (size_t i = 0; i < seen->count; i++)
      match_sighting(&index, *(const struct lock *const *)dict_key(seen), &seen->all[i]);
  DICT_EACH(const struct scope, scope, analysis->scopes)
    for (size_t i = 0; i < scope->slow_count; i++) {
      const struct slow_run *slow = scope->slowest[i];
      ADD_ROW(table, number_cell(slow->duration),
              number_unless(slow->start_ns < analysis->origin_ns,
                            time_between(analysis->origin_ns, slow->start_ns)),
              id_cell(slow->thread->process->pid), id_cell(slow->thread->tid),
              text_cell(slow->thread->name), text_cell(scope->name), slow->label,
              fields_json(analysis, slow->fields),
              text_cell(title_of(analysis, with_fields(slow->around))),
              parts_cell(analysis, &index, slow));
      table_tag(table, slow->thread);
    }
  free(index.runs);
}
