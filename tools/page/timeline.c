/* Watches the pass, and keeps the longest spans, each thread's activity and the heap over time. */
#include "tools/page/timeline.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "common/format/classes.h"
#include "tools/util/log_line.h"
#include "tools/util/message.h"
#include "tools/util/order.h"

enum { MESSAGE_MAX = 1000 }; /* Bytes of a log line. */

static size_t slot_at(const struct analysis *analysis, int64_t time_ns) {
  double slot = (double)(time_ns - analysis->begin_ns) * TIMELINE_SLOTS /
                ((double)(analysis->end_ns - analysis->begin_ns) + 1);
  return slot < 0 ? 0 : slot >= TIMELINE_SLOTS ? TIMELINE_SLOTS - 1 : (size_t)slot;
}

/* Tracks */

struct track_key {
  uint64_t process, thread;
};

/* A thread keeps its track through an exec. */
static struct track_key key_of(const struct thread *thread) {
  bool has_own_tid = thread->tid >= 0 && !thread->has_reused_tid;
  return (struct track_key){(uintptr_t)thread->process,
                            has_own_tid ? (uint64_t)thread->tid : (uintptr_t)thread};
}

const struct track *timeline_track(const struct timeline *timeline, const struct thread *thread) {
  struct track_key key = key_of(thread);
  return dict_find(&timeline->tracks, &key, sizeof key);
}

static struct track *track_of(struct timeline *timeline, const struct thread *thread, size_t slot) {
  struct track *track = timeline->recent_track;
  if (!track || track->thread != thread) {
    struct track_key key = key_of(thread);
    bool fresh;
    track = timeline->recent_track =
        dict_get(&timeline->tracks, &key, sizeof key, sizeof *track, &fresh);
    if (fresh)
      *track = (struct track){.first_ns = INT64_MAX, .last_ns = INT64_MIN, .first_slot = slot};
    track->thread = thread;
  }
  return track;
}

static struct activity *note_activity(struct track *track, int64_t start_ns, int64_t end_ns,
                                      size_t slot) {
  track->steps++;
  track->first_ns = earlier_of(track->first_ns, start_ns);
  track->last_ns = later_of(track->last_ns, end_ns);
  size_t index = slot > track->first_slot ? slot - track->first_slot : 0;
  track->slot_count = index < track->slot_count ? track->slot_count : index + 1;
  struct activity *activity = &GROWN(track->activity, track->slot_capacity, index);
  activity->steps += activity->steps < INT32_MAX;
  return activity;
}

/* Bars */

static void free_bar(struct bar *bar) {
  free(bar->own_subject);
  free(bar->fields);
}

static bool is_blocked(const struct step *step) {
  return step->unfinished && !step->scope;
}

/* A run whose end may be lost has no known length. It must not seem to hold all that follows. */
static uint64_t length_of(const struct step *step) {
  return step->spans_loss ? 0 : step->duration_ns;
}

static struct bar make_bar(struct timeline *timeline, const struct step *step,
                           const struct track *track) {
  struct bar bar = {step->start_ns,
                    length_of(step),
                    step->name,
                    step->subject,
                    .mark = step->spans_loss   ? "end may be lost"
                            : step->unfinished ? "unfinished"
                                               : NULL,
                    .fields = text_of_fields(&timeline->field_texts, step),
                    .stack = step->event ? symbols_stack(timeline->analysis->symbols, step->event)
                                         : step->open_stack,
                    .track = dict_index(track),
                    .category = step->category,
                    .is_blocked = is_blocked(step)};
  const uint64_t *id = step->point ? &step->point->id : step->async_id;
  if (id)
    bar.subject = bar.own_subject = formatted("id %" PRIu64, *id);
  if (step->log_line) {
    bar.subject = bar.own_subject = log_message_copy(step->log_line, MESSAGE_MAX);
    bar.mark = level_name(ctfread_class_level(step->log_line->event_class)) ?: "log";
  }
  return bar;
}

/* A call that never returned stays, however short it is. */
static uint64_t rank_of(const struct bar *bar) {
  return bar->duration_ns | (uint64_t)bar->is_blocked << 63;
}

static void note_dropped(struct timeline *timeline, uint64_t duration_ns) {
  if (duration_ns > timeline->longest_dropped_ns)
    timeline->longest_dropped_ns = duration_ns;
}

static void keep_span(struct timeline *timeline, const struct step *step,
                      const struct track *track) {
  struct bar *heap = timeline->spans;
  uint64_t rank =
      rank_of(&(struct bar){.duration_ns = length_of(step), .is_blocked = is_blocked(step)});
  size_t at = 0;
  if (timeline->spans_seen++ < TIMELINE_SPANS) {
    for (at = timeline->spans_seen - 1; at && rank_of(&heap[(at - 1) / 2]) > rank;
         at = (at - 1) / 2)
      heap[at] = heap[(at - 1) / 2];
  } else if (rank > rank_of(heap)) {
    note_dropped(timeline, heap->duration_ns);
    free_bar(heap);
    for (size_t child; (child = 2 * at + 1) < TIMELINE_SPANS; at = child) {
      child += child + 1 < TIMELINE_SPANS && rank_of(&heap[child + 1]) < rank_of(&heap[child]);
      if (rank_of(&heap[child]) >= rank)
        break;
      heap[at] = heap[child];
    }
  } else {
    note_dropped(timeline, length_of(step));
    return;
  }
  heap[at] = make_bar(timeline, step, track);
}

static void keep_instant(struct timeline *timeline, const struct step *step,
                         const struct track *track) {
  enum instant_kind kind = !step->log_line ? INSTANT_EVENT
                           : ctfread_class_level(step->log_line->event_class) > LEVEL_WARNING
                               ? INSTANT_LOG
                               : INSTANT_WARNING;
  struct bar *bar = &timeline->instants[kind][timeline->instants_seen[kind]++ % TIMELINE_INSTANTS];
  free_bar(bar);
  *bar = make_bar(timeline, step, track);
}

static char *keep_fields(struct observer *observer, const struct ctfread_value *fields) {
  return text_of_payload(&((struct timeline *)observer)->field_texts, fields);
}

/* Flows */

static void take_point(struct observer *observer, const struct flow_point *point) {
  flows_take(&((struct timeline *)observer)->flows, point);
}

static void keep_point(void *context, const struct flow_point *point, const char *phase,
                       uint64_t serial) {
  (void)phase;
  struct timeline *timeline = context;
  timeline->points[timeline->points_seen++ % TIMELINE_POINTS] = (struct point){*point, serial};
}

static void finish(struct observer *observer) {
  flows_finish(&((struct timeline *)observer)->flows);
}

/* Series */

static void start_series(struct series *series, const char *name) {
  series->name = name;
  for (size_t i = 0; i < TIMELINE_SLOTS; i++)
    series->high[i] = NAN;
}

static void sample(struct series *series, size_t slot, double value) {
  if (!(series->high[slot] >= value))
    series->high[slot] = value;
  series->last[slot] = value;
}

static void sample_counter(struct timeline *timeline, const struct counter *counter, size_t slot) {
  for (struct series *series = timeline->counters; series < timeline->counters + TIMELINE_COUNTERS;
       series++) {
    if (!series->name)
      start_series(series, counter->name);
    if (series->name == counter->name) {
      if (isfinite((double)counter->last))
        sample(series, slot, (double)counter->last);
      return;
    }
  }
}

uint64_t resident_series(struct analysis *analysis, const struct process *process,
                         struct series *series) {
  const struct process_usage *usage = &process->usage;
  uint64_t most = 0;
  if (series)
    start_series(series,
                 analysis_text(analysis, "RSS of %s %lld", process->name, (long long)process->pid));
  for (size_t i = 0; i < usage->count && process_counts(analysis, process); i++) {
    const struct reading *reading = &usage->readings[i];
    uint64_t bytes = reading->usage.resident_bytes;
    if (!bytes || reading->time_ns < analysis->options.begin_ns)
      continue;
    most = bytes > most ? bytes : most;
    if (series)
      sample(series, slot_at(analysis, reading->time_ns), (double)bytes);
  }
  size_t last = slot_at(analysis, process->end_ns);
  if (series && (process->end || process->is_gone) && last + 1 < TIMELINE_SLOTS)
    sample(series, last + 1, 0);
  return most;
}

/* The observer */

static void take_step(struct observer *observer, const struct step *step) {
  struct timeline *timeline = (struct timeline *)observer;
  int64_t end_ns = step->start_ns + (int64_t)step->duration_ns;
  size_t slot = slot_at(timeline->analysis, end_ns);
  struct track *track = track_of(timeline, step->thread, slot);
  note_activity(track, step->start_ns, end_ns, slot);
  track->is_blocked |= is_blocked(step);
  if (!step->unfinished && !step->point)
    sample(&timeline->heap, slot, (double)timeline->analysis->memory.live_bytes);
  if (step->counter)
    sample_counter(timeline, step->counter, slot);
  if (step->lasts)
    keep_span(timeline, step, track);
  else if (step->category == CATEGORY_OTHER)
    keep_instant(timeline, step, track);
}

static void take_sample(struct observer *observer, const struct cpu_sample *sample) {
  struct timeline *timeline = (struct timeline *)observer;
  size_t slot = slot_at(timeline->analysis, sample->time_ns);
  struct track *track = track_of(timeline, sample->thread, slot);
  note_activity(track, sample->time_ns, sample->time_ns, slot)->has_sample = true;
  timeline->cpu_ns[slot] += sample->cpu_ns;
}

struct timeline *timeline_new(struct analysis *analysis) {
  struct timeline *timeline = must_have(calloc(1, sizeof *timeline));
  timeline->observer =
      (struct observer){take_step, keep_fields, finish, take_point, .sample = take_sample};
  timeline->flows = (struct flows){keep_point, .context = timeline};
  timeline->analysis = analysis;
  field_texts_open(&timeline->field_texts);
  start_series(&timeline->heap, "heap");
  analysis_observe(analysis, &timeline->observer);
  analysis->breakdowns = timeline->breakdowns;
  analysis->wants_scope_paths = true;
  return timeline;
}

void timeline_free(struct timeline *timeline) {
  if (!timeline)
    return;
  DICT_EACH(struct track, track, timeline->tracks)
    free(track->activity);
  dict_free(&timeline->tracks);
  for (size_t i = 0; i < TIMELINE_SPANS; i++)
    free_bar(&timeline->spans[i]);
  for (size_t kind = 0; kind < INSTANT_KINDS; kind++)
    for (size_t i = 0; i < TIMELINE_INSTANTS; i++)
      free_bar(&timeline->instants[kind][i]);
  for (size_t id = 0; id < BREAKDOWNS; id++)
    breakdown_free(&timeline->breakdowns[id]);
  field_texts_close(&timeline->field_texts);
  free(timeline);
}
