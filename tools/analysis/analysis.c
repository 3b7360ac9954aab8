/* The pass over a trace: hands each event to its handler and to the observers, and counts losses.
 */
#include "tools/analysis/analysis.h"

#include <stdlib.h>

#include "common/format/ids.h"
#include "tools/analysis/event.h"
#include "tools/util/message.h"

void analysis_start(struct analysis *analysis, struct ctfread *reader, struct symbols *symbols,
                    const struct analysis_options *options) {
  *analysis = (struct analysis){.options = *options, .reader = reader, .symbols = symbols};
  gaps_start(&analysis->gaps, reader);
  int64_t first = 0, last = 0;
  ctfread_span(reader, &first, &last);
  analysis->origin_ns = first;
  analysis->begin_ns = options->begin_ns > first ? options->begin_ns : first;
  analysis->end_ns = options->end_ns < last ? options->end_ns : last;
  if (analysis->end_ns < analysis->begin_ns)
    analysis->end_ns = analysis->begin_ns;
}

void analysis_observe(struct analysis *analysis, struct observer *observer) {
  analysis->observers = grow_to_hold(analysis->observers, &analysis->observer_capacity,
                                     analysis->observer_count, sizeof(void *));
  analysis->observers[analysis->observer_count++] = observer;
}

/* The ring or stream that a packet's events were recorded in. The drain and `convert --merge` deal
 * the packets of many out to a few files, and note in each where it came from. */
static __attribute__((noinline)) struct stream *enter_packet(struct analysis *analysis,
                                                             const struct ctfread_item *item) {
  const struct ctfread_value *context = item->scope[CTFREAD_PACKET_CONTEXT];
  const struct ctfread_value *source =
      context ? ctfread_member(context, SOURCE_STREAM_FIELD) : NULL;
  int64_t ring = is_integer(source) ? source->i : ctfread_packet_ring(item);
  const uint64_t key[] = {ctfread_trace_process(item->trace), ring >= 0,
                          ring >= 0 ? (uint64_t)ring : item->stream_index};
  return GROWN(analysis->current, analysis->current_count, item->stream_index) =
             dict_get(&analysis->streams, key, sizeof key, sizeof(struct stream), NULL);
}

static struct stream *stream_of(struct analysis *analysis, const struct ctfread_item *item) {
  bool known =
      item->stream_index < analysis->current_count && analysis->current[item->stream_index];
  return known ? analysis->current[item->stream_index] : enter_packet(analysis, item);
}

static __attribute__((noinline)) void show(struct analysis *analysis, const struct event *event) {
  const struct class_info *info = event->info;
  if (info->category == CATEGORY_SCOPE || info->category == CATEGORY_FUNCTION ||
      info->handler == on_inherited)
    return;
  struct step step = {
      .thread = thread_of(analysis, event),
      .category = info->category,
      .name = info->name,
      .subject = event->subject,
      .start_ns = info->is_call ? start_of(event) : event->time_ns,
      .duration_ns = info->is_call ? duration_of(event) : 0,
      .lasts = info->is_call,
      .counter = info->category == CATEGORY_COUNTER ? info->subject : NULL,
      .fields = event->item->scope[CTFREAD_PAYLOAD],
  };
  show_step(analysis, &step, NULL);
}

static void count(struct analysis *analysis, const struct event *event) {
  const struct class_info *info = event->info;
  analysis->events++;
  analysis->libc_events += info->is_libc;
  info->tally->count++;
  if (info->is_call) {
    info->tally->errors += number(event, F_error) != 0;
    info->tally->time_ns += duration_of(event);
  }
  if (analysis->observer_count)
    show(analysis, event);
}

static void take_event(struct analysis *analysis, const struct ctfread_item *item) {
  struct class_info *info = &GROWN(analysis->classes, analysis->class_count, item->class_index);
  if (!info->known)
    learn_class(analysis, item, info);
  if (info->is_state) {
    symbols_feed(analysis->symbols, item);
    return;
  }
  int64_t now = item->has_time ? item->time_ns : analysis->begin_ns;
  if (!analysis->in_window && now >= analysis->options.begin_ns) {
    analysis->in_window = true;
    memory_window_opens(analysis);
  }
  struct stream *stream = stream_of(analysis, item);
  if (!stream->image)
    stream->image = image_of(analysis, item, now);
  const struct ctfread_value *payload = item->scope[CTFREAD_PAYLOAD];
  struct event event = {
      .item = item,
      .info = info,
      .fields = payload ? payload->members : NULL,
      .stream = stream,
      .image = stream->image,
      .time_ns = now,
      .counts = analysis->in_window && stream->image->selected,
  };
  event.image->process->end_ns = now;
  if (info->handler)
    info->handler(analysis, &event);
  if (event.counts)
    count(analysis, &event);
}

static void take_packet(struct analysis *analysis, const struct ctfread_item *item) {
  gaps_take(&analysis->gaps, item);
  enter_packet(analysis, item)->thread = NULL;
}

void analysis_take(struct analysis *analysis, const struct ctfread_item *item) {
  if (item->kind == CTFREAD_EVENT)
    take_event(analysis, item);
  else if (item->kind == CTFREAD_STATE)
    symbols_feed(analysis->symbols, item);
  else if (item->kind == CTFREAD_PACKET)
    take_packet(analysis, item);
  else if (item->kind == CTFREAD_DISCARDED)
    analysis->discarded += item->count;
  else if (item->kind == CTFREAD_LOST_PACKETS)
    analysis->lost_packets += item->count;
  else if (item->kind == CTFREAD_GAP)
    gaps_take(&analysis->gaps, item);
  else if (item->kind == CTFREAD_DAMAGE)
    analysis->damaged = true;
}

bool analysis_finish(struct analysis *analysis) {
  bool found = !analysis->options.processes;
  DICT_EACH(const struct process, process, analysis->processes)
    found |= process->selected;
  DICT_EACH(struct thread, thread, analysis->threads)
    scopes_abandon(analysis, thread, thread->process->end_ns);
  processes_finish(analysis);
  memory_finish(analysis);
  allocators_finish(analysis);
  for (size_t i = 0; i < analysis->observer_count; i++)
    if (analysis->observers[i]->finish)
      analysis->observers[i]->finish(analysis->observers[i]);
  return found;
}

void analysis_free(struct analysis *analysis) {
  processes_free(analysis);
  DICT_EACH(struct scope, scope, analysis->scopes)
    histogram_free(&scope->durations);
  struct dict *dicts[] = {&analysis->texts,   &analysis->processes,   &analysis->threads,
                          &analysis->files,   &analysis->locks,       &analysis->waiters,
                          &analysis->scopes,  &analysis->scope_paths, &analysis->counters,
                          &analysis->tallies, &analysis->streams,     NULL};
  for (struct dict **dict = dicts; *dict; dict++)
    dict_free(*dict);
  gaps_free(&analysis->gaps);
  free(analysis->memory.uses);
  free(analysis->current);
  free(analysis->classes);
  free(analysis->observers);
}
