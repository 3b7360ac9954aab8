/* The pass over a trace: hands each event to its handler and to the observer, and counts losses. */
#include <stdlib.h>

#include "libctfread/inside.h"
#include "tools/analysis/event.h"
#include "tools/util/message.h"

void analysis_open(struct analysis *analysis, const char *path,
                   const struct analysis_flags *typed) {
  *analysis = (struct analysis){.typed = typed, .symbols = symbols_new(&typed->symbols)};
  symbols_skip_standard_lines(analysis->symbols);
  struct source *source = &analysis->source;
  source_open(source, path, &typed->source, CTFREAD_WITH_STATE | CTFREAD_WITH_PACKETS);

  int64_t first = 0, last = 0;
  ctfread_span(source->reader, &first, &last);
  analysis->origin_ns = first;
  analysis->begin_ns = source->begin_ns > first ? source->begin_ns : first;
  analysis->end_ns = source->end_ns < last ? source->end_ns : last;
  if (analysis->end_ns < analysis->begin_ns)
    analysis->end_ns = analysis->begin_ns;
  /* What came before the window says which file a descriptor is, and which blocks are live. */
  if (typed->source.begin)
    ctfread_seek(source->reader, INT64_MIN, source->end_ns);
}

/* The stream that a packet's events were recorded in. `convert --merge` deals the packets of many
 * streams out to a few files, and notes in each where it came from. */
static struct stream *enter_packet(struct analysis *analysis, const struct ctfread_item *item) {
  const struct ctfread_value *context = item->scope[CTFREAD_PACKET_CONTEXT];
  const struct ctfread_value *source = context ? ctfread_member(context, "source_stream") : NULL;
  const uint64_t key[] = {ctfread_trace_process(item->trace), is_integer(source),
                          is_integer(source) ? source->u : item->stream_index};
  analysis->current =
      grow_to_hold(analysis->current, &analysis->current_count, item->stream_index, sizeof(void *));
  return analysis->current[item->stream_index] =
             dict_get(&analysis->streams, key, sizeof key, sizeof(struct stream), NULL);
}

static struct stream *stream_of(struct analysis *analysis, const struct ctfread_item *item) {
  bool known =
      item->stream_index < analysis->current_count && analysis->current[item->stream_index];
  return known ? analysis->current[item->stream_index] : enter_packet(analysis, item);
}

static const struct event_class_use *use_of(struct analysis *analysis,
                                            const struct ctfread_item *item) {
  if (item->class_index >= analysis->class_count)
    analysis->classes = grow_to_hold(analysis->classes, &analysis->class_count, item->class_index,
                                     sizeof *analysis->classes);
  struct event_class_use *use = &analysis->classes[item->class_index];
  if (!use->known)
    learn_class(analysis, item, use);
  return use;
}

static void show(struct analysis *analysis, const struct event *event) {
  const struct event_class_use *use = event->use;
  if (use->category == CATEGORY_SCOPE || use->category == CATEGORY_FUNCTION ||
      use->handler == on_inherited)
    return;
  struct step step = {
      .thread = thread_of(analysis, event),
      .category = use->category,
      .name = use->name,
      .subject = event->subject,
      .start_ns = use->is_call ? start_of(event) : event->time_ns,
      .duration_ns = use->is_call ? duration_of(event) : 0,
      .lasts = use->is_call,
      .counter = use->category == CATEGORY_COUNTER ? use->subject : NULL,
      .fields = event->item->scope[CTFREAD_PAYLOAD],
  };
  analysis->observer->step(analysis->observer, &step);
}

static void count(struct analysis *analysis, const struct event *event) {
  const struct event_class_use *use = event->use;
  analysis->events++;
  analysis->libc_events += use->is_libc;
  use->tally->count++;
  if (use->is_call) {
    use->tally->errors += number(event, F_error) != 0;
    use->tally->time_ns += duration_of(event);
  }
  if (analysis->observer)
    show(analysis, event);
}

static void take_event(struct analysis *analysis, const struct ctfread_item *item) {
  const struct event_class_use *use = use_of(analysis, item);
  if (use->is_state) {
    symbols_feed(analysis->symbols, item);
    return;
  }
  int64_t now = item->has_time ? item->time_ns : analysis->begin_ns;
  if (!analysis->in_window && now >= analysis->source.begin_ns) {
    analysis->in_window = true;
    memory_window_opens(analysis);
  }
  struct stream *stream = stream_of(analysis, item);
  if (!stream->image)
    stream->image = image_of(analysis, item, now);
  const struct ctfread_value *payload = item->scope[CTFREAD_PAYLOAD];
  struct event event = {
      .item = item,
      .use = use,
      .fields = payload ? payload->members : NULL,
      .stream = stream,
      .image = stream->image,
      .time_ns = now,
      .counts = analysis->in_window && stream->image->selected,
  };
  event.image->process->end_ns = now;
  if (use->handler)
    use->handler(analysis, &event);
  if (event.counts)
    count(analysis, &event);
}

static void take_packet(struct analysis *analysis, const struct ctfread_item *item) {
  struct stream *stream = enter_packet(analysis, item);
  const struct packet *packet = item_packet(item);
  /* Number 0 is the empty packet that starts every stream. */
  if (!stream->begun && trace_is_ours(item->trace) && packet->value[ROLE_SEQUENCE] > 1)
    analysis->wrapped_streams++;
  stream->begun = true;
  stream->thread = NULL;
}

static void check_selection(const struct analysis *analysis) {
  for (size_t i = 0; i < analysis->processes.count; i++)
    if (((const struct process *)analysis->processes.records[i])->selected)
      return;
  if (analysis->typed->processes)
    die(EXIT_USAGE, "--process %s: no such process in this trace; `ctftrace info` lists them",
        analysis->typed->processes);
}

void analysis_run(struct analysis *analysis) {
  for (const struct ctfread_item *item; (item = source_next(&analysis->source));) {
    if (item->kind == CTFREAD_EVENT)
      take_event(analysis, item);
    else if (item->kind == CTFREAD_STATE)
      symbols_feed(analysis->symbols, item);
    else if (item->kind == CTFREAD_PACKET)
      take_packet(analysis, item);
  }
  check_selection(analysis);
  for (size_t i = 0; i < analysis->threads.count; i++) {
    struct thread *thread = analysis->threads.records[i];
    scopes_abandon(analysis, thread, thread->process->end_ns);
  }
  processes_finish(analysis);
  memory_finish(analysis);
}

int analysis_close(struct analysis *analysis) {
  processes_free(analysis);
  for (size_t i = 0; i < analysis->scopes.count; i++)
    spread_free(&((struct scope *)analysis->scopes.records[i])->durations);
  struct dict *dicts[] = {&analysis->texts,   &analysis->processes,   &analysis->threads,
                          &analysis->files,   &analysis->locks,       &analysis->waiters,
                          &analysis->scopes,  &analysis->scope_paths, &analysis->counters,
                          &analysis->tallies, &analysis->streams,     NULL};
  for (struct dict **dict = dicts; *dict; dict++)
    dict_free(*dict);
  free(analysis->memory.uses);
  free(analysis->current);
  free(analysis->classes);
  symbols_free(analysis->symbols);
  return source_close(&analysis->source);
}
