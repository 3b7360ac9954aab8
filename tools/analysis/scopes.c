/* Sums up the runs of scopes and of instrumented functions. Self time comes from nesting.h.
 *
 * A run does not nest if it outlives the run that it began in, or ends on another thread. It is
 * then shown as async, and nothing says how it shared its threads with the runs around it. */
#include <stdlib.h>

#include "tools/analysis/details.h"
#include "tools/analysis/handlers.h"
#include "tools/analysis/nesting.h"
#include "tools/analysis/runs.h"

enum { PATH_DEPTH_MAX = 256 };

/* A run as it is counted. */
struct outcome {
  struct scope *scope;
  const struct thread *thread;
  struct run *run; /* NULL if the trace lacks its begin. */
  int64_t start_ns, end_ns;
  uint64_t duration;
  bool nests;
};

struct scope *scope_named(struct analysis *analysis, const char *name, bool is_async) {
  const void *key[] = {name, is_async ? name : NULL};
  struct scope *scope = dict_get(&analysis->scopes, key, sizeof key, sizeof *scope, NULL);
  scope->name = name;
  scope->is_async = is_async;
  return scope;
}

static struct nesting *nesting_of(struct thread *thread) {
  if (!thread->nesting)
    thread->nesting = nesting_new();
  return thread->nesting;
}

/* A run that began before this time may lack events. */
static int64_t whole_since(const struct stream *stream, const struct image *image) {
  return later_of(stream->scopes_from_ns, image->scopes_from_ns);
}

/* A run from before a gap may have ended in it, so paths start anew after each. */
struct scope_path *open_path(const struct thread *thread, const struct event *event) {
  const struct run *run = thread->innermost;
  return run && run->half.time_ns >= whole_since(event->stream, event->image) ? run->path : NULL;
}

static struct scope_path *path_of(struct analysis *analysis, struct scope_path *outer,
                                  const struct scope *scope) {
  if (!analysis->wants_scope_paths || scope->overlaps)
    return outer;
  const struct scope_path *parent = outer && outer->depth == PATH_DEPTH_MAX ? outer->parent : outer;
  const void *key[] = {parent, scope};
  struct scope_path *path = dict_get(&analysis->scope_paths, key, sizeof key, sizeof *path, NULL);
  path->parent = parent;
  path->scope = scope;
  path->depth = parent ? parent->depth + 1 : 0;
  return path;
}

static uint64_t time_within(const struct analysis *analysis, int64_t start_ns, uint64_t duration) {
  int64_t end_ns;
  if (__builtin_add_overflow(start_ns, duration, &end_ns))
    end_ns = INT64_MAX;
  else if (start_ns >= analysis->options.begin_ns && end_ns <= analysis->options.end_ns)
    return duration;
  return time_between(within_window(analysis, start_ns), within_window(analysis, end_ns));
}

/* Once the run has left its thread. */
static bool is_recursive(const struct outcome *outcome) {
  const struct scope *scope = outcome->scope;
  return (scope->is_function || scope->names_function) && runs_on_thread(outcome->thread, scope);
}

/* `last` is the run's second event, or NULL if it has none. Steps go by the events' times and not
 * by `duration`, so that those of a thread nest exactly. */
static void show(struct analysis *analysis, const struct outcome *outcome,
                 const struct event *last) {
  const struct run *run = outcome->run;
  struct step step = {
      .thread = outcome->thread,
      .category = !outcome->nests               ? CATEGORY_ASYNC
                  : outcome->scope->is_function ? CATEGORY_FUNCTION
                                                : CATEGORY_SCOPE,
      .name = outcome->scope->name,
      .start_ns = within_window(analysis, outcome->start_ns),
      .duration_ns = time_within(analysis, outcome->start_ns,
                                 time_between(outcome->start_ns, outcome->end_ns)),
      .lasts = true,
      .unfinished = !last,
      .spans_loss = !last && outcome->start_ns < run->stream->scopes_from_ns,
      .kept_class = run ? run->kept_class : NULL,
      .async_id = run && outcome->scope->is_async ? &run->id : NULL,
      .scope = outcome->scope,
      .counted_ns = time_within(analysis, outcome->start_ns, outcome->duration),
      .is_recursive = last && outcome->nests && is_recursive(outcome),
  };
  if (last && last->info->run.side) {
    step.fields = last->item->scope[CTFREAD_PAYLOAD];
    step.first_field = !last->info->run.is_async && last->info->members[F_duration] == 0;
  }
  show_step(analysis, &step, run ? run->kept : NULL);
}

/* Runs with no end */

static void abandon(struct analysis *analysis, struct run *run, int64_t now_ns, bool nests) {
  bool counts = analysis->in_window && run->thread->image->selected &&
                run->half.time_ns <= analysis->options.end_ns;
  run->scope->lone_ends +=
      counts && run->half.is_end && run->half.time_ns >= analysis->options.begin_ns;
  if (counts && !run->half.is_end) {
    uint64_t open_ns = time_between(run->half.time_ns, within_window(analysis, now_ns));
    run->scope->unfinished++;
    if (run->half.time_ns >= whole_since(run->stream, run->thread->image) &&
        open_ns > run->scope->longest_unfinished_ns)
      run->scope->longest_unfinished_ns = open_ns;
    if (analysis->details && analysis->details->options.by)
      groups_add(analysis, run->scope, run, NULL, 0);
    show(analysis,
         &(struct outcome){run->scope, run->thread, run, run->half.time_ns, now_ns, 0, nests},
         NULL);
  }
  flows_settle(analysis, run, nests && !run->scope->overlaps);
  run_close(analysis, run);
}

static void abandon_oldest(struct analysis *analysis, int64_t now_ns) {
  struct run *run = oldest_run(analysis);
  abandon(analysis, run, run->left_ns ?: now_ns, run->left_ns);
}

void scopes_make_room(struct analysis *analysis, int64_t now_ns) {
  if (analysis->runs.count == PAIRS_MAX)
    abandon_oldest(analysis, now_ns);
}

void scope_abandon(struct analysis *analysis, struct run *run, int64_t now_ns) {
  abandon(analysis, run, run->left_ns ?: now_ns,
          run->left_ns || (run->is_on_thread && !run->inner));
}

void scopes_abandon(struct analysis *analysis, struct thread *thread, int64_t now_ns) {
  for (struct run *run; (run = thread->innermost);)
    if (run->is_exact) { /* Another thread may yet end it. */
      run_leave_thread(run);
      run->left_ns = now_ns;
    } else {
      abandon(analysis, run, now_ns, true);
    }
  nesting_free(thread->nesting);
  free(thread->open_counts);
  thread->nesting = NULL;
  thread->open_counts = NULL;
  thread->open_capacity = 0;
}

void scopes_finish(struct analysis *analysis) {
  if (analysis->details)
    crashes_finish(analysis);
  DICT_EACH(struct thread, thread, analysis->threads)
    scopes_abandon(analysis, thread, thread->process->end_ns);
  while (oldest_run(analysis))
    abandon_oldest(analysis, oldest_run(analysis)->thread->process->end_ns);
  DICT_EACH(struct scope, scope, analysis->scopes)
    scope->total_ns -= scope->overlaps ? 0 : scope->recursive_ns;
  if (analysis->details)
    groups_finish(analysis->details);
}

void on_thread_end(struct analysis *analysis, struct event *event) {
  struct thread *thread = thread_of(analysis, event);
  thread->has_ended = true;
  scopes_abandon(analysis, thread, event->time_ns);
  thread_time_end(thread, event);
}

/* With neither a number nor a duration, an end cannot be matched with a begin across a gap. */
static void drop_stale(struct analysis *analysis, const struct event *event,
                       struct thread *thread) {
  int64_t whole_ns = whole_since(event->stream, event->image);
  int64_t until_ns = earlier_of(whole_ns, event->time_ns);
  if (nesting_of(thread)->checked_ns >= whole_ns)
    return;
  thread->nesting->checked_ns = until_ns;
  bool nests = true;
  for (struct run *run = thread->innermost, *outer; run; run = outer) {
    outer = run->outer;
    if (run->half.time_ns < whole_ns && run->is_exact)
      nests = false;
    else if (run->half.time_ns < whole_ns)
      abandon(analysis, run, until_ns, nests);
  }
}

/* Begins */

static inline struct run *open_run(struct analysis *analysis, const struct event *event,
                                   struct scope *scope) {
  scopes_make_room(analysis, event->time_ns);
  const struct run_class *class = &event->info->run;
  struct thread *thread = class->side && class->held_by >= 0
                              ? thread_numbered(analysis, event, run_event_tid(class, event->item))
                              : thread_of(analysis, event);
  struct run *run = run_open(analysis, thread, scope, class, event->item);
  run->stream = event->stream;
  return run;
}

/* The open run whose other event this is, or NULL. */
static struct run *run_of(struct analysis *analysis, const struct event *event) {
  return (struct run *)pairs_find(&analysis->runs, &event->info->run, event->item);
}

struct run *scope_begin(struct analysis *analysis, const struct event *event, struct scope *scope) {
  struct run *run = open_run(analysis, event, scope);
  if (run->is_held)
    return run;
  run->path = path_of(analysis, open_path(run->thread, event), scope);
  run->covered = nesting_of(run->thread)->covered;
  run->sampled_before_ns = run->thread->time ? run->thread->time->sums.sampled_ns : 0;
  run_enter_thread(run);
  return run;
}

void on_scope_begin(struct analysis *analysis, struct event *event) {
  scope_begin(analysis, event, event->info->subject);
}

void on_named_begin(struct analysis *analysis, struct event *event) {
  const char *name = event->info->name;
  const struct ctfread_value *text = value_of(event, F_name);
  if (!is_string(text)) {
    on_scope_begin(analysis, event);
    return;
  }
  name = analysis_text(analysis, "%.*s:%.*s", (int)strcspn(name, ":"), name, (int)text->count,
                       text->text);
  scope_begin(analysis, event, scope_named(analysis, name, false));
}

/* Ends */

/* Takes the runs that are still open inside one that ends off their thread. */
static void end_inside(struct analysis *analysis, struct thread *thread, const struct run *outer,
                       const struct outcome *outcome) {
  for (struct run *run; (run = thread->innermost) != outer;)
    if (run->scope->is_function && !run->is_exact) { /* longjmp has left it. */
      abandon(analysis, run, outcome->end_ns, true);
    } else {
      run->outlived = outcome->scope;
      run_leave_thread(run);
    }
}

/* Functions always nest, so a scope that ends within a later function's call is what does not. */
static bool may_end_inside(const struct thread *thread, const struct run *outer,
                           const struct outcome *outcome) {
  for (const struct run *run = thread->innermost; run != outer; run = run->outer)
    if (run->scope->is_function && !outcome->scope->is_function)
      return false;
  return true;
}

/* For a run that was never on its thread. Its start comes from a duration, and so may be a little
 * off. It is moved by that much if the run then nests. `*outer` gets the run that it lies in. */
static bool fit_in(struct thread *thread, struct outcome *outcome, struct run **outer) {
  uint64_t slack = 200 + outcome->duration / 10000;
  int64_t start_ns = nesting_clear_start(thread->nesting, outcome->start_ns);
  *outer = thread->innermost;
  while (*outer && time_between(start_ns, (*outer)->half.time_ns) > slack)
    *outer = (*outer)->outer;
  if (*outer)
    start_ns = later_of(start_ns, (*outer)->half.time_ns);
  if (time_between(start_ns, outcome->start_ns) + time_between(outcome->start_ns, start_ns) > slack)
    return false;
  outcome->start_ns = start_ns;
  return true;
}

static void note_overlap(struct scope *scope) {
  scope->shares_time = true;
  scope->overlaps = !scope->is_function;
}

static void note_tangle(struct thread *thread, struct run *run, const struct outcome *outcome) {
  note_overlap(outcome->scope);
  thread->nesting->tangled_ns = outcome->end_ns;
  if (run && run->outlived)
    note_overlap(run->outlived);
  struct nesting *first = run ? run->thread->nesting : NULL;
  if (first)
    first->tangled_ns = later_of(first->tangled_ns, outcome->start_ns);
}

/* Of a run that counts. */
#define ENTER_RUN(analysis, id, subject, outcome, ...)                                    \
  ENTER(analysis, id, subject, (outcome)->thread, (outcome)->start_ns, (outcome)->end_ns, \
        __VA_ARGS__)

/* Counts what every run has. Returns whether it counts. */
static inline bool count_run(struct analysis *analysis, const struct event *last,
                             const struct outcome *outcome, uint64_t counted) {
  if (!outcome->thread->image->selected ||
      !(counted || (last->counts && within_window(analysis, outcome->end_ns) == outcome->end_ns)))
    return false;
  histogram_add(&outcome->scope->durations, outcome->duration);
  outcome->scope->total_ns += counted;
  ENTER_RUN(
      analysis, BREAKDOWN_SCOPES, outcome->scope,
      outcome, [AMOUNT_TIME] = counted, [AMOUNT_COUNT] = 1, [AMOUNT_LONGEST] = outcome->duration);
  if (analysis->observer_count)
    show(analysis, outcome, last);
  return true;
}

/* Counts what only a run that nests has. It `is_whole` if no gap lies within it. */
static inline void count_nested(struct analysis *analysis, const struct event *last,
                                const struct outcome *outcome, uint64_t counted, uint64_t children,
                                bool is_whole) {
  struct scope *scope = outcome->scope;
  const struct thread *thread = outcome->thread;
  const struct run *entered = outcome->run && !outcome->run->is_held ? outcome->run : NULL;
  uint64_t self = children < counted ? counted - children : 0;
  struct scope_path *path =
      entered ? entered->path : path_of(analysis, open_path(thread, last), scope);
  scope->lacks_self |= !is_whole;
  scope->shares_time |= outcome->start_ns <= thread->nesting->tangled_ns;
  scope->self_ns += self;
  if (analysis->has_sampling)
    samples_count_run(thread, scope, entered, outcome->start_ns, outcome->end_ns);
  if (path && path->scope == scope && is_whole) {
    path->self_ns += self;
    ENTER_RUN(analysis, BREAKDOWN_PATHS, path, outcome, [AMOUNT_SELF] = self);
  }
  uint64_t recursive = is_recursive(outcome) ? counted : 0;
  scope->recursive_ns += recursive;
  ENTER_RUN(analysis, BREAKDOWN_SCOPES, scope,
            outcome, [AMOUNT_SELF] = self, [AMOUNT_RECURSIVE] = recursive);
}

/* For a run that counts, once the sums of its scope have it. */
static inline void keep_details(struct analysis *analysis, const struct event *last,
                                const struct outcome *outcome, bool has_parts) {
  struct details *details = analysis->details;
  if (details && details->options.by)
    groups_add(analysis, outcome->scope, outcome->run, last, outcome->duration);
  if (outcome->duration >= outcome->scope->slow_floor_ns && details && details->options.slowest)
    slowest_add(details, &(struct finished){outcome->scope, outcome->thread, outcome->run, last,
                                            outcome->start_ns, outcome->end_ns, outcome->duration,
                                            outcome->nests, has_parts});
}

void end_run(struct analysis *analysis, const struct event *event, struct scope *scope,
             struct run *run) {
  struct thread *thread = thread_of(analysis, event);
  struct nesting *nesting = nesting_of(thread);
  struct outcome outcome = {scope, thread, run, start_of(event), event->time_ns, duration_of(event),
                            false};
  if (run) {
    outcome.scope = scope = run->scope;
    outcome.thread = run->thread;
    outcome.start_ns = run->half.time_ns;
    outcome.duration = outcome.duration ?: time_between(outcome.start_ns, event->time_ns);
  } else if (!outcome.duration) {
    scope->lone_ends += event->counts;
    return;
  }
  uint64_t counted = time_within(analysis, outcome.start_ns, outcome.duration);
  struct run *outer = run;
  bool was_entered = run && !run->is_held;
  outcome.nests = outcome.thread == thread &&
                  (was_entered ? run->is_on_thread : fit_in(thread, &outcome, &outer)) &&
                  may_end_inside(thread, outer, &outcome);
  uint64_t children = 0;
  if (outcome.nests) {
    end_inside(analysis, thread, outer, &outcome);
    children = nesting_add(nesting, outcome.start_ns, outcome.end_ns, counted,
                           was_entered ? &run->covered : NULL);
    if (!was_entered && outer)
      outer->lacks_parts = true;
    else if (was_entered && run->outer && analysis->details && analysis->details->options.slowest)
      parts_pass_on(analysis->details, run, outcome.duration, outcome.end_ns);
  } else {
    note_tangle(thread, run, &outcome);
  }
  if (run)
    run_leave_thread(run);
  bool counts = count_run(analysis, event, &outcome, counted);
  bool is_whole = outcome.start_ns >= whole_since(event->stream, event->image);
  if (counts && outcome.nests)
    count_nested(analysis, event, &outcome, counted, children, is_whole);
  if (counts)
    keep_details(analysis, event, &outcome,
                 was_entered && !run->lacks_parts && is_whole && counted == outcome.duration);
  if (run) {
    if (run->point_count)
      flows_settle(analysis, run, outcome.nests && !scope->overlaps);
    run_close(analysis, run);
  }
}

void scope_end(struct analysis *analysis, const struct event *event, struct scope *scope) {
  const struct run_class *class = &event->info->run;
  if ((!class->side || class->id < 0) && !duration_of(event))
    drop_stale(analysis, event, thread_of(analysis, event));
  struct run *run = NULL;
  if (class->side)
    run = run_of(analysis, event);
  else if (runs_on_thread(thread_of(analysis, event), scope))
    for (run = thread_of(analysis, event)->innermost; run->scope != scope;)
      run = run->outer;
  end_run(analysis, event, scope, run);
}

void on_scope_end(struct analysis *analysis, struct event *event) {
  scope_end(analysis, event, event->info->subject);
}

/* An id may have been used again in a gap, so events on its two sides are no pair. */
bool spans_gap(const struct run *run, const struct event *event, int64_t start_ns) {
  return start_ns < whole_since(run->stream, run->thread->image) ||
         start_ns < event->stream->scopes_from_ns;
}

void on_async(struct analysis *analysis, struct event *event) {
  struct scope *scope = event->info->subject;
  const struct run_class *class = &event->info->run;
  struct run *run = run_of(analysis, event);
  flows_pass(analysis, event, scope);
  if (run && class->side == SIDE_END && !run->is_held && spans_gap(run, event, run->half.time_ns)) {
    abandon(analysis, run, event->time_ns, false);
    return;
  }
  if (!run) {
    open_run(analysis, event, scope);
    return;
  }
  const struct run *rival = (const struct run *)pairs_rival(&run->half);
  scope->ambiguous += event->counts && rival && !spans_gap(rival, event, rival->half.time_ns);
  struct outcome outcome = {scope, run->thread, run, run->half.time_ns, event->time_ns, 0, false};
  if (run->half.is_end)
    outcome = (struct outcome){scope,
                               thread_of(analysis, event),
                               run,
                               run_event_ns(class, event->item),
                               run->half.time_ns,
                               0,
                               false};
  outcome.duration = time_between(outcome.start_ns, outcome.end_ns);
  if (count_run(analysis, event, &outcome,
                time_within(analysis, outcome.start_ns, outcome.duration)))
    keep_details(analysis, event, &outcome, false);
  run_close(analysis, run);
}
