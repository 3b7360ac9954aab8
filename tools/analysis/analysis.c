/* The pass over a trace: hands each event to its handler and to the observers, and counts losses.
 */
#include "tools/analysis/analysis.h"

#include <stdlib.h>

#include "common/format/ids.h"
#include "tools/analysis/details.h"
#include "tools/analysis/handlers.h"
#include "tools/analysis/runs.h"
#include "tools/util/log_line.h"
#include "tools/util/message.h"

void analysis_start(struct analysis *analysis, struct ctfread *reader, struct symbols *symbols,
                    const struct analysis_options *options) {
  *analysis = (struct analysis){.options = *options, .reader = reader, .symbols = symbols};
  pairs_start(&analysis->runs);
  gaps_start(&analysis->gaps, reader);
  int64_t first = 0, last = 0;
  ctfread_span(reader, &first, &last);
  symbols_set_end(symbols, last);
  analysis->origin_ns = first;
  analysis->begin_ns = later_of(options->begin_ns, first);
  analysis->end_ns = later_of(earlier_of(options->end_ns, last), analysis->begin_ns);
  analysis->window_due_ns = options->begin_ns;
  survey_start(analysis);
}

void analysis_observe(struct analysis *analysis, struct observer *observer) {
  analysis->observers = grow_to_hold(analysis->observers, &analysis->observer_capacity,
                                     analysis->observer_count, sizeof(void *));
  analysis->observers[analysis->observer_count++] = observer;
}

/* The drain and `convert --merge` deal the packets of many rings out to a few files, and note in
 * each where it came from. */
struct stream_key stream_key(const struct ctfread_item *item) {
  const struct ctfread_value *context = item->scope[CTFREAD_PACKET_CONTEXT];
  const struct ctfread_value *source =
      context ? ctfread_member(context, SOURCE_STREAM_FIELD) : NULL;
  int64_t ring = source && is_integer(source) ? source->i : ctfread_packet_ring(item);
  return (struct stream_key){ctfread_trace_process(item->trace), ring >= 0,
                             ring >= 0 ? (uint64_t)ring : item->stream_index};
}

/* Packet 0 is the empty one that starts a stream. A merged trace numbers its packets anew. */
bool follows_gap(const struct ctfread_item *packet, bool has_earlier, int64_t *number) {
  if (ctfread_packet_ring(packet) >= 0 || (ctfread_trace_flags(packet->trace) &
                                           (CTFREAD_OWN_TRACE | CTFREAD_PART)) != CTFREAD_OWN_TRACE)
    return false;
  int64_t before = has_earlier ? *number : 0, now = ctfread_packet_number(packet);
  *number = now > before ? now : before;
  return now > before && now - before > 1;
}

static __attribute__((noinline)) struct stream *enter_packet(struct analysis *analysis,
                                                             const struct ctfread_item *item) {
  struct stream_key key = stream_key(item);
  bool fresh;
  struct stream *stream = dict_get(&analysis->streams, &key, sizeof key, sizeof *stream, &fresh);
  if (fresh)
    stream->file_call_ns = stream->scopes_from_ns = INT64_MIN;
  return GROWN(analysis->current, analysis->current_count, item->stream_index) = stream;
}

static inline struct stream *stream_of(struct analysis *analysis, const struct ctfread_item *item) {
  bool known =
      item->stream_index < analysis->current_count && analysis->current[item->stream_index];
  return known ? analysis->current[item->stream_index] : enter_packet(analysis, item);
}

static __attribute__((noinline)) void show(struct analysis *analysis, const struct event *event) {
  const struct class_info *info = event->info;
  ENTER_EVENT(analysis, BREAKDOWN_EVENTS, info->tally,
              event, [AMOUNT_TIME] = event->counted_ns, [AMOUNT_COUNT] = event->counts,
              [AMOUNT_ERRORS] = event->counts && info->is_call && number(event, F_error));
  if (info->category == CATEGORY_SCOPE || info->category == CATEGORY_FUNCTION ||
      info->handler == on_inherited || info->handler == on_sample ||
      info->handler == on_samples_lost)
    return;
  struct step step = {
      .thread = thread_of(analysis, event),
      .category = info->category,
      .name = info->name,
      .subject = event->subject,
      .start_ns = within_window(analysis, info->is_call ? start_of(event) : event->time_ns),
      .duration_ns = event->counted_ns,
      .lasts = info->is_call,
      .counter = info->category == CATEGORY_COUNTER ? info->subject : NULL,
      .log_line = is_log_line(event->item->event_class) ? event->item : NULL,
      .fields = event->item->scope[CTFREAD_PAYLOAD],
      .event = event->item,
  };
  describe_bytes(analysis, event, &step);
  show_step(analysis, &step, NULL);
}

static inline __attribute__((always_inline)) void count(struct analysis *analysis,
                                                        const struct event *event) {
  const struct class_info *info = event->info;
  analysis->events++;
  analysis->libc_events += info->is_libc;
  info->tally->count++;
  if (info->is_call) {
    info->tally->errors += number(event, F_error) != 0;
    info->tally->time_ns += event->counted_ns;
    if (event->counted_ns) {
      thread_add_call(analysis, event);
      if (analysis->runs.count)
        parts_add_call(analysis, event);
    }
  }
  if (analysis->observer_count)
    show(analysis, event);
}

static __attribute__((noinline)) void move_window(struct analysis *analysis, int64_t now_ns) {
  int64_t end_ns = analysis->options.end_ns;
  if (!analysis->in_window) {
    analysis->in_window = true;
    memory_window_opens(analysis);
  }
  if (now_ns > end_ns && !analysis->past_window)
    left_open_take_all(analysis);
  analysis->past_window = now_ns > end_ns;
  analysis->window_due_ns = end_ns < INT64_MAX ? end_ns + 1 : end_ns;
}

static __attribute__((noinline)) bool find_image(struct analysis *analysis,
                                                 const struct ctfread_item *item,
                                                 struct stream *stream, int64_t now_ns) {
  if (analysis->past_window && !known_image(analysis, item->trace))
    return false;
  stream->image = image_of(analysis, item, now_ns);
  if (!stream->image->coverage)
    coverage_advance(analysis, stream->image, item, now_ns);
  return true;
}

/* A call or a scope that ends after the window may have begun in it. */
static __attribute__((noinline)) void take_late(struct analysis *analysis, struct event *event) {
  const struct class_info *info = event->info;
  event->counts = false;
  if (info->late_handler)
    info->late_handler(analysis, event);
  if (event->stream->is_at_packet_start)
    thread_enter_packet(analysis, event);
  if (!event->counted_ns)
    return;
  info->tally->time_ns += event->counted_ns;
  thread_add_call(analysis, event);
  if (analysis->observer_count)
    show(analysis, event);
}

static inline struct class_info *class_of(struct analysis *analysis,
                                          const struct ctfread_item *item) {
  struct class_info *info = &GROWN(analysis->classes, analysis->class_count, item->class_index);
  if (!info->known)
    learn_class(analysis, item, info);
  return info;
}

/* Only a call makes a process known that has no events. */
static __attribute__((noinline)) void take_state(struct analysis *analysis,
                                                 const struct ctfread_item *item) {
  symbols_feed(analysis->symbols, item);
  const struct class_info *info = class_of(analysis, item);
  bool is_known = known_image(analysis, item->trace);
  if (!info->is_state || !info->handler || !item->scope[CTFREAD_PAYLOAD] ||
      (!is_known &&
       ((info->handler != on_in_call && info->handler != on_holding) || analysis->past_window)))
    return;
  struct event event = {.item = item,
                        .info = info,
                        .fields = item->scope[CTFREAD_PAYLOAD]->members,
                        .stream = enter_packet(analysis, item),
                        .image = image_of(analysis, item, item->time_ns),
                        .time_ns = item->time_ns};
  if (info->handler == on_in_call &&
      (!event.image->coverage || item->time_ns >= event.image->coverage_due_ns))
    coverage_advance(analysis, event.image, item, item->time_ns);
  info->handler(analysis, &event);
}

static inline __attribute__((always_inline)) void
take_event(struct analysis *analysis, const struct ctfread_item *item, bool is_picked) {
  struct class_info *info = class_of(analysis, item);
  if (info->is_state) {
    take_state(analysis, item);
    return;
  }
  if (!is_picked && !info->keeps_state)
    return;
  int64_t now = item->has_time ? item->time_ns : analysis->begin_ns;
  if (now >= analysis->window_due_ns)
    move_window(analysis, now);
  struct stream *stream = stream_of(analysis, item);
  if (!stream->image && !find_image(analysis, item, stream, now))
    return;
  if (now >= stream->image->coverage_due_ns)
    coverage_advance(analysis, stream->image, item, now);
  const struct ctfread_value *payload = item->scope[CTFREAD_PAYLOAD];
  struct event event = {
      .item = item,
      .info = info,
      .fields = payload ? payload->members : NULL,
      .stream = stream,
      .image = stream->image,
      .time_ns = now,
      .counts = is_picked && analysis->in_window && stream->image->selected,
  };
  if (info->is_call && event.image->has_open_calls)
    open_calls_note_return(analysis, &event);
  if (info->is_call && event.counts)
    event.counted_ns = within_window(analysis, now) - within_window(analysis, start_of(&event));
  if (analysis->past_window) {
    take_late(analysis, &event);
    return;
  }
  event.image->process->end_ns = now;
  if (info->handler)
    info->handler(analysis, &event);
  stream->earlier_ns = now;
  if (stream->is_at_packet_start)
    thread_enter_packet(analysis, &event);
  if (event.counts)
    count(analysis, &event);
}

static __attribute__((noinline)) void take_other(struct analysis *analysis,
                                                 const struct ctfread_item *item) {
  if (item->kind == CTFREAD_STATE) {
    take_state(analysis, item);
    return;
  }
  bool is_damage = item->kind == CTFREAD_DAMAGE;
  analysis->damaged |= is_damage;
  if (!is_damage && item->kind != CTFREAD_WARNING) {
    struct stream *stream = enter_packet(analysis, item);
    stream->thread = NULL;
    stream->is_at_packet_start = true;
    coverage_take(analysis, item, stream);
    if (item->kind != CTFREAD_PACKET && stream->last_thread)
      thread_note_gap(stream->last_thread, stream->scopes_from_ns);
  } else if (is_damage && item->file && item->stream_index < analysis->current_count &&
             analysis->current[item->stream_index]) {
    coverage_take(analysis, item, analysis->current[item->stream_index]);
  }
  if (item->time_ns > analysis->options.end_ns)
    return;
  if (item->kind == CTFREAD_PACKET || item->kind == CTFREAD_GAP)
    gaps_take(&analysis->gaps, item);
  else if (item->kind == CTFREAD_DISCARDED)
    analysis->discarded += item->count;
  else if (item->kind == CTFREAD_LOST_PACKETS)
    analysis->lost_packets += item->count;
}

void analysis_take(struct analysis *analysis, const struct ctfread_item *item) {
  if (item->kind == CTFREAD_EVENT)
    take_event(analysis, item, true);
  else
    take_other(analysis, item);
}

void analysis_take_unpicked(struct analysis *analysis, const struct ctfread_item *event) {
  take_event(analysis, event, false);
}

bool analysis_locate(struct analysis *analysis, const struct ctfread_item *item,
                     struct event *event) {
  struct stream *stream = stream_of(analysis, item);
  if (!item->has_time || !item->scope[CTFREAD_PAYLOAD] ||
      (!stream->image && !find_image(analysis, item, stream, item->time_ns)))
    return false;
  if (item->time_ns >= stream->image->coverage_due_ns)
    coverage_advance(analysis, stream->image, item, item->time_ns);
  *event = (struct event){.item = item,
                          .info = class_of(analysis, item),
                          .fields = item->scope[CTFREAD_PAYLOAD]->members,
                          .stream = stream,
                          .image = stream->image,
                          .time_ns = item->time_ns};
  return true;
}

bool analysis_finish(struct analysis *analysis) {
  bool found = !analysis->options.processes;
  DICT_EACH(const struct process, process, analysis->processes)
    found |= process->selected;
  scopes_finish(analysis);
  processes_finish(analysis);
  left_open_take_all(analysis);
  peers_finish(analysis);
  open_calls_finish(analysis);
  locks_finish(analysis);
  usage_finish(analysis);
  thread_times_finish(analysis);
  memory_finish(analysis);
  allocators_finish(analysis);
  coverage_finish(analysis);
  for (size_t i = 0; i < analysis->observer_count; i++)
    if (analysis->observers[i]->finish)
      analysis->observers[i]->finish(analysis->observers[i]);
  return found;
}

void analysis_free(struct analysis *analysis) {
  runs_free(analysis);
  if (analysis->details) {
    slowest_free(analysis);
    groups_free(analysis->details);
    crashes_free(analysis->details);
    details_free(analysis->details);
  }
  thread_times_free(analysis);
  usage_free(analysis);
  processes_free(analysis);
  coverage_free(analysis);
  peers_free(analysis);
  DICT_EACH(struct file, file, analysis->files)
    histogram_free(&file->durations);
  DICT_EACH(struct stream, stream, analysis->streams)
    free(stream->unmapped);
  dict_free(&analysis->requests);
  DICT_EACH(struct scope, scope, analysis->scopes)
    histogram_free(&scope->durations);
  struct dict *dicts[] = {
      &analysis->texts,    &analysis->processes, &analysis->threads,    &analysis->files,
      &analysis->locks,    &analysis->waiters,   &analysis->scopes,     &analysis->scope_paths,
      &analysis->counters, &analysis->tallies,   &analysis->streams,    &analysis->logs,
      &analysis->failures, &analysis->left_open, &analysis->open_calls, &analysis->lock_places};
  for (size_t i = 0; i < sizeof dicts / sizeof(void *); i++)
    dict_free(dicts[i]);
  gaps_free(&analysis->gaps);
  free(analysis->memory.uses);
  free(analysis->mapped.uses);
  free(analysis->current);
  free(analysis->classes);
  free(analysis->observers);
}
