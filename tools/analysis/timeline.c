/* Watches the pass, and keeps the longest spans, each thread's activity and the heap over time. */
#include "tools/analysis/timeline.h"

#include <math.h>
#include <stdlib.h>

#include "tools/util/log_line.h"
#include "tools/util/message.h"

static size_t slot_at(const struct analysis *analysis, int64_t time_ns) {
  double slot = (double)(time_ns - analysis->begin_ns) * TIMELINE_SLOTS /
                ((double)(analysis->end_ns - analysis->begin_ns) + 1);
  return slot < 0 ? 0 : slot >= TIMELINE_SLOTS ? TIMELINE_SLOTS - 1 : (size_t)slot;
}

/* A thread keeps its track through an exec. */
static struct track *track_of(struct timeline *timeline, const struct thread *thread, size_t slot) {
  struct track *track = timeline->recent_track;
  if (!track || track->thread != thread) {
    const uint64_t key[] = {(uintptr_t)thread->process,
                            thread->tid < 0 ? (uintptr_t)thread : (uint64_t)thread->tid};
    bool fresh;
    track = timeline->recent_track =
        dict_get(&timeline->tracks, key, sizeof key, sizeof *track, &fresh);
    if (fresh)
      *track = (struct track){.first_ns = INT64_MAX, .last_ns = INT64_MIN, .first_slot = slot};
    track->thread = thread;
  }
  return track;
}

static void note_activity(struct track *track, int64_t start_ns, int64_t end_ns, size_t slot) {
  track->steps++;
  track->first_ns = start_ns < track->first_ns ? start_ns : track->first_ns;
  track->last_ns = end_ns > track->last_ns ? end_ns : track->last_ns;
  size_t index = slot > track->first_slot ? slot - track->first_slot : 0;
  track->slot_count = index < track->slot_count ? track->slot_count : index + 1;
  uint32_t *count = &GROWN(track->activity, track->slot_capacity, index);
  *count += *count < UINT32_MAX;
}

static void keep_span(struct timeline *timeline, const struct interval *span) {
  struct interval *heap = timeline->spans;
  size_t at = 0;
  if (timeline->spans_seen++ < TIMELINE_SPANS) {
    for (at = timeline->spans_seen - 1; at && heap[(at - 1) / 2].duration_ns > span->duration_ns;
         at = (at - 1) / 2)
      heap[at] = heap[(at - 1) / 2];
  } else if (span->duration_ns > heap[0].duration_ns) {
    for (size_t child; (child = 2 * at + 1) < TIMELINE_SPANS; at = child) {
      child += child + 1 < TIMELINE_SPANS && heap[child + 1].duration_ns < heap[child].duration_ns;
      if (heap[child].duration_ns >= span->duration_ns)
        break;
      heap[at] = heap[child];
    }
  } else {
    return;
  }
  heap[at] = *span;
}

static void keep_instant(struct timeline *timeline, struct interval instant,
                         const struct ctfread_item *log_line) {
  size_t index = timeline->instants_seen++ % TIMELINE_INSTANTS;
  if (log_line) {
    free(timeline->messages[index]);
    instant.subject = timeline->messages[index] = log_message_copy(log_line, TIMELINE_MESSAGE);
  }
  timeline->instants[index] = instant;
}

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

static void take_step(struct observer *observer, const struct step *step) {
  struct timeline *timeline = (struct timeline *)observer;
  int64_t end_ns = step->start_ns + (int64_t)step->duration_ns;
  size_t slot = slot_at(timeline->analysis, end_ns);
  struct track *track = track_of(timeline, step->thread, slot);
  note_activity(track, step->start_ns, end_ns, slot);
  if (!step->unfinished && !step->point)
    sample(&timeline->heap, slot, (double)timeline->analysis->memory.live_bytes);
  if (step->counter)
    sample_counter(timeline, step->counter, slot);
  if (!step->lasts && step->category != CATEGORY_OTHER)
    return;
  struct interval interval = {step->start_ns,    step->duration_ns, step->name,      step->subject,
                              dict_index(track), step->category,    step->unfinished};
  if (step->lasts)
    keep_span(timeline, &interval);
  else
    keep_instant(timeline, interval, step->log_line);
}

static void take_sample(struct observer *observer, const struct cpu_sample *sample) {
  struct timeline *timeline = (struct timeline *)observer;
  size_t slot = slot_at(timeline->analysis, sample->time_ns);
  struct track *track = track_of(timeline, sample->thread, slot);
  note_activity(track, sample->time_ns, sample->time_ns, slot);
  if (slot >= track->first_slot)
    GROWN(track->sampled, track->sampled_capacity, slot - track->first_slot) = true;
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

struct timeline *timeline_new(struct analysis *analysis) {
  struct timeline *timeline = must_have(calloc(1, sizeof *timeline));
  timeline->observer.step = take_step;
  timeline->observer.sample = take_sample;
  timeline->analysis = analysis;
  start_series(&timeline->heap, "heap");
  analysis_observe(analysis, &timeline->observer);
  analysis->wants_scope_paths = true;
  return timeline;
}

void timeline_free(struct timeline *timeline) {
  if (!timeline)
    return;
  DICT_EACH(struct track, track, timeline->tracks) {
    free(track->activity);
    free(track->sampled);
  }
  dict_free(&timeline->tracks);
  for (size_t i = 0; i < TIMELINE_INSTANTS; i++)
    free(timeline->messages[i]);
  free(timeline);
}
