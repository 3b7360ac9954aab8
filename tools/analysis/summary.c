/* Counts a trace's events by process, stream and name. */
#include "tools/analysis/summary.h"

#include <stdlib.h>
#include <string.h>

#include "tools/util/message.h"
#include "tools/util/order.h"

void summary_take(struct summary *summary, const struct ctfread_item *item) {
  struct stream_summary *stream =
      &GROWN(summary->streams, summary->stream_count, item->stream_index);
  if (!stream->file)
    stream->file = item->file;
  if (item->kind == CTFREAD_EVENT) {
    size_t index = ctfread_trace_index(item->trace);
    stream->counts.events++;
    summary->names[item->class_index].events++;
    GROWN(summary->traces, summary->trace_count, index).events++;
    if (item->has_time && item->time_ns < summary->first_ns)
      summary->first_ns = item->time_ns;
    if (item->has_time && item->time_ns > summary->last_ns)
      summary->last_ns = item->time_ns;
  } else if (item->kind == CTFREAD_PACKET) {
    stream->counts.packets++;
    stream->counts.bytes += ctfread_packet_size(item);
  } else if (item->kind == CTFREAD_DISCARDED) {
    stream->counts.discarded += item->count;
  } else if (item->kind == CTFREAD_LOST_PACKETS) {
    stream->counts.lost_packets += item->count;
  }
}

static int by_name(const void *a, const void *b) {
  return strcmp(((const struct name_summary *)a)->name, ((const struct name_summary *)b)->name);
}

static int by_count(const void *left, const void *right) {
  const struct name_summary *a = left, *b = right;
  return ORDER(b->events, a->events) ?: by_name(a, b);
}

/* Each process has classes of its own, but people think in names. */
static void join_names(struct summary *summary) {
  struct name_summary *names = summary->names;
  qsort(names, summary->name_count, sizeof *names, by_name);
  size_t kept = 0;
  for (size_t i = 0; i < summary->name_count; i++)
    if (kept && !by_name(&names[kept - 1], &names[i]))
      names[kept - 1].events += names[i].events;
    else if (names[i].events)
      names[kept++] = names[i];
  summary->name_count = kept;
  qsort(names, kept, sizeof *names, by_count);
}

static void add_up_streams(struct summary *summary) {
  size_t kept = 0;
  for (size_t i = 0; i < summary->stream_count; i++) {
    const struct counts *counts = &summary->streams[i].counts;
    summary->total.events += counts->events;
    summary->total.packets += counts->packets;
    summary->total.bytes += counts->bytes;
    summary->total.discarded += counts->discarded;
    summary->total.lost_packets += counts->lost_packets;
    if (summary->streams[i].file)
      summary->streams[kept++] = summary->streams[i];
  }
  summary->stream_count = kept;
}

/* A trace of several is only a container: its processes follow it as traces of their own. */
static void list_processes(struct summary *summary) {
  size_t kept = 0;
  for (size_t i = 0; i < ctfread_trace_count(summary->reader); i++) {
    const struct ctfread_trace *trace = ctfread_trace_at(summary->reader, i);
    uint64_t events = GROWN(summary->traces, summary->trace_count, i).events;
    if (ctfread_trace_version(trace) && (events || !(ctfread_trace_flags(trace) & CTFREAD_SEVERAL)))
      summary->traces[kept++] = (struct trace_summary){trace, events};
  }
  summary->trace_count = kept;
}

void summary_start(struct summary *summary, const struct ctfread *reader) {
  *summary = (struct summary){.reader = reader,
                              .first_ns = INT64_MAX,
                              .last_ns = INT64_MIN,
                              .name_count = ctfread_class_count(reader)};
  summary->names = must_have(calloc(summary->name_count + 1, sizeof *summary->names));
  for (size_t i = 0; i < summary->name_count; i++)
    summary->names[i].name = ctfread_class_name(ctfread_class_at(reader, i));
}

void summary_finish(struct summary *summary) {
  summary->has_time = summary->first_ns <= summary->last_ns;
  join_names(summary);
  add_up_streams(summary);
  list_processes(summary);
  summary->waited_ns = ctfread_waited_ns(summary->reader);
}

void summary_free(struct summary *summary) {
  free(summary->traces);
  free(summary->streams);
  free(summary->names);
}
