/* Scopes, instrumented functions and counters.
 *
 * Self time comes from one number a thread, `covered`: the time that finished scopes have taken,
 * with nested ones counted once. What it grew by during a scope is that scope's children. Rules may
 * have dropped a scope's first event, so marks remember what `covered` was at earlier times. */
#include <stdlib.h>

#include "tools/analysis/event.h"
#include "tools/util/message.h"

enum {
  OPEN_MAX = 1 << 17, /* Deeper than a default stack lets calls go. */
  MARKS_MAX = 1 << 14,
  PATH_DEPTH_MAX = 256,
  SEARCH_MAX = 1024, /* How far under the top a user's scope may lie when it ends. */
};

struct open_scope {
  struct scope *scope;
  struct scope_path *path;
  int64_t start_ns;
  uint64_t covered;
  char **kept; /* NULL, or a text for each observer. */
};

/* A finished scope that no other has claimed yet. */
struct mark {
  int64_t middle_ns;
  uint64_t covered_before;
};

struct nesting {
  struct open_scope *open;
  struct mark *marks;
  uint32_t *active; /* By scope index: how many calls of a function are open. */
  size_t depth, open_capacity, mark_count, mark_capacity, active_capacity;
  uint64_t covered;
};

struct scope *scope_named(struct analysis *analysis, const char *name) {
  const void *key[] = {name, NULL};
  struct scope *scope = dict_get(&analysis->scopes, key, sizeof key, sizeof *scope, NULL);
  scope->name = name;
  return scope;
}

static struct nesting *nesting_of(struct thread *thread) {
  if (!thread->nesting)
    thread->nesting = must_have(calloc(1, sizeof *thread->nesting));
  return thread->nesting;
}

static uint32_t *active_calls(struct nesting *nesting, const struct scope *scope) {
  size_t index = dict_index(scope);
  return &GROWN(nesting->active, nesting->active_capacity, index);
}

static struct scope_path *path_of(struct analysis *analysis, const struct nesting *nesting,
                                  const struct scope *scope) {
  if (!analysis->wants_scope_paths)
    return NULL;
  size_t depth = nesting->depth < PATH_DEPTH_MAX ? nesting->depth : PATH_DEPTH_MAX;
  const void *key[] = {depth ? nesting->open[depth - 1].path : NULL, scope};
  struct scope_path *path = dict_get(&analysis->scope_paths, key, sizeof key, sizeof *path, NULL);
  path->parent = key[0];
  path->scope = scope;
  return path;
}

static uint64_t time_within(const struct analysis *analysis, int64_t start_ns, uint64_t duration) {
  int64_t end_ns;
  if (__builtin_add_overflow(start_ns, duration, &end_ns))
    end_ns = INT64_MAX;
  return (uint64_t)within_window(analysis, end_ns) - (uint64_t)within_window(analysis, start_ns);
}

static void show(struct analysis *analysis, const struct thread *thread,
                 const struct open_scope *open, uint64_t duration, bool unfinished) {
  struct step step = {
      .thread = thread,
      .category = open->scope->is_function ? CATEGORY_FUNCTION : CATEGORY_SCOPE,
      .name = open->scope->name,
      .start_ns = within_window(analysis, open->start_ns),
      .duration_ns = time_within(analysis, open->start_ns, duration),
      .lasts = true,
      .unfinished = unfinished,
  };
  show_step(analysis, &step, open->kept);
}

static char **keep(const struct analysis *analysis, const struct event *event) {
  char **kept = NULL;
  for (size_t i = 0; i < analysis->observer_count; i++) {
    struct observer *observer = analysis->observers[i];
    char *text =
        observer->keep ? observer->keep(observer, event->item->scope[CTFREAD_PAYLOAD]) : NULL;
    if (text) {
      kept = kept ?: must_have(calloc(analysis->observer_count, sizeof *kept));
      kept[i] = text;
    }
  }
  return kept;
}

static void free_kept(const struct analysis *analysis, char **kept) {
  for (size_t i = 0; kept && i < analysis->observer_count; i++)
    free(kept[i]);
  free(kept);
}

/* Gives up `count` open scopes, from position `first`. */
static void abandon(struct analysis *analysis, struct thread *thread, size_t first, size_t count,
                    int64_t now_ns) {
  struct nesting *nesting = thread->nesting;
  for (size_t i = first + count; i-- > first;) {
    struct open_scope *open = &nesting->open[i];
    if (analysis->in_window && thread->image->selected &&
        open->start_ns <= analysis->options.end_ns) {
      open->scope->unfinished++;
      show(analysis, thread, open, now_ns > open->start_ns ? now_ns - open->start_ns : 0, true);
    }
    --*active_calls(nesting, open->scope);
    free_kept(analysis, open->kept);
  }
  nesting->depth -= count;
  if (count)
    memmove(nesting->open + first, nesting->open + first + count,
            (nesting->depth - first) * sizeof *nesting->open);
}

void scopes_abandon(struct analysis *analysis, struct thread *thread, int64_t now_ns) {
  struct nesting *nesting = thread->nesting;
  if (!nesting)
    return;
  abandon(analysis, thread, 0, nesting->depth, now_ns);
  free(nesting->open);
  free(nesting->marks);
  free(nesting->active);
  free(nesting);
  thread->nesting = NULL;
}

void on_thread_end(struct analysis *analysis, struct event *event) {
  struct thread *thread = thread_of(analysis, event);
  thread->has_ended = true;
  scopes_abandon(analysis, thread, event->time_ns);
}

void scope_begin(struct analysis *analysis, const struct event *event, struct scope *scope) {
  struct thread *thread = thread_of(analysis, event);
  struct nesting *nesting = nesting_of(thread);
  if (nesting->depth == OPEN_MAX)
    abandon(analysis, thread, 0, OPEN_MAX / 2, event->time_ns);
  struct open_scope open = {scope, path_of(analysis, nesting, scope), event->time_ns,
                            nesting->covered, NULL};
  if (!scope->is_function)
    open.kept = keep(analysis, event);
  GROWN(nesting->open, nesting->open_capacity, nesting->depth) = open;
  nesting->depth++;
  ++*active_calls(nesting, scope);
}

/* Drops the marks from `start_ns` on, and returns what `covered` was then. */
static uint64_t claim_marks(struct nesting *nesting, int64_t start_ns) {
  uint64_t covered = nesting->covered;
  while (nesting->mark_count && nesting->marks[nesting->mark_count - 1].middle_ns >= start_ns)
    covered = nesting->marks[--nesting->mark_count].covered_before;
  return covered;
}

static void add_mark(struct nesting *nesting, struct mark mark) {
  if (nesting->mark_count == MARKS_MAX) {
    nesting->mark_count = MARKS_MAX / 2;
    for (size_t i = 0; i < nesting->mark_count; i++)
      nesting->marks[i] = nesting->marks[2 * i];
  }
  GROWN(nesting->marks, nesting->mark_capacity, nesting->mark_count) = mark;
  nesting->mark_count++;
}

/* Takes the innermost open scope of this name off the thread; false if there is none. */
static bool take_open(struct analysis *analysis, struct thread *thread, struct scope *scope,
                      int64_t now_ns, struct open_scope *taken) {
  struct nesting *nesting = thread->nesting;
  if (!*active_calls(nesting, scope))
    return false;
  size_t at = nesting->depth - 1;
  for (; nesting->open[at].scope != scope; at--)
    if (!scope->is_function && nesting->depth - at == SEARCH_MAX)
      return false;
  /* Users' scopes may overlap. Functions cannot, so longjmp has left those above. */
  while (scope->is_function && at < nesting->depth - 1 &&
         nesting->open[nesting->depth - 1].scope->is_function)
    abandon(analysis, thread, nesting->depth - 1, 1, now_ns);
  *taken = nesting->open[at];
  if (at < --nesting->depth)
    memmove(nesting->open + at, nesting->open + at + 1, (nesting->depth - at) * sizeof *taken);
  --*active_calls(nesting, scope);
  return true;
}

void scope_end(struct analysis *analysis, const struct event *event, struct scope *scope) {
  struct thread *thread = thread_of(analysis, event);
  struct nesting *nesting = nesting_of(thread);
  struct open_scope open = {scope, .start_ns = start_of(event)};
  int64_t whole_ns = event->stream->scopes_from_ns > event->image->scopes_from_ns
                         ? event->stream->scopes_from_ns
                         : event->image->scopes_from_ns;
  /* With no duration of its own, an end cannot be matched with a beginning across a gap. */
  if (!duration_of(event) && nesting->depth && nesting->open[0].start_ns < whole_ns) {
    size_t stale = 1;
    while (stale < nesting->depth && nesting->open[stale].start_ns < whole_ns)
      stale++;
    abandon(analysis, thread, 0, stale, whole_ns < event->time_ns ? whole_ns : event->time_ns);
  }
  bool was_open = take_open(analysis, thread, scope, event->time_ns, &open);
  uint64_t duration = duration_of(event);
  if (!was_open && !duration)
    return;
  if (!duration && event->time_ns > open.start_ns)
    duration = event->time_ns - open.start_ns;
  uint64_t marked = claim_marks(nesting, open.start_ns);
  if (!was_open) {
    open.covered = marked;
    open.path = path_of(analysis, nesting, scope);
  }
  uint64_t children = nesting->covered > open.covered ? nesting->covered - open.covered : 0;
  uint64_t counted = time_within(analysis, open.start_ns, duration);
  uint64_t self = children < counted ? counted - children : 0;
  nesting->covered = open.covered + counted;
  add_mark(nesting, (struct mark){open.start_ns + (int64_t)duration / 2, open.covered});

  if (event->counts || (counted && event->image->selected)) {
    histogram_add(&scope->durations, duration);
    scope->lacks_self |= open.start_ns < whole_ns;
    scope->self_ns += self;
    /* A recursive call's time is already within its caller's. */
    if (!scope->is_function || !*active_calls(nesting, scope))
      scope->total_ns += counted;
    if (open.path && open.start_ns >= whole_ns)
      open.path->self_ns += self;
    if (analysis->observer_count)
      show(analysis, thread, &open, duration, false);
  }
  if (open.kept)
    free_kept(analysis, open.kept);
}

void on_scope_begin(struct analysis *analysis, struct event *event) {
  scope_begin(analysis, event, event->info->subject);
}

void on_scope_end(struct analysis *analysis, struct event *event) {
  scope_end(analysis, event, event->info->subject);
}

void on_counter(struct analysis *analysis, struct event *event) {
  (void)analysis;
  struct counter *counter = event->info->subject;
  const struct ctfread_value *field = value_of(event, F_value);
  long double value = field->kind == CTFREAD_FLOAT    ? (long double)field->f
                      : field->kind == CTFREAD_SIGNED ? (long double)field->i
                                                      : (long double)number(event, F_value);
  if (!event->counts)
    return;
  if (!counter->samples || value < counter->min)
    counter->min = value;
  if (!counter->samples || value > counter->max)
    counter->max = value;
  counter->samples++;
  counter->sum += value;
  counter->last = value;
}
