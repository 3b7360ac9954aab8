/* Trace Event JSON, written as the pass goes. Calls and scopes are complete ("X") events, which
 * stay balanced whatever was lost. Runs that do not nest are async events. Allocations are too many
 * to draw, and become a counter. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/format/classes.h"
#include "common/format/ids.h"
#include "tools/output/chrome_flows.h"
#include "tools/output/export.h"
#include "tools/output/report.h"
#include "tools/output/value.h"
#include "tools/util/json.h"
#include "tools/util/kept_fields.h"
#include "tools/util/log_line.h"
#include "tools/util/message.h"

enum { HEAP_SAMPLES = 20000, HEAP_STEP_LEAST_NS = 10000 };

/* A process's heap since the last sample. */
struct heap_track {
  int64_t since_ns, high_ns, now_ns;
  uint64_t written, high, now;
};

struct chrome {
  struct observer observer;
  struct json json;
  struct output scratch;
  struct analysis *analysis;
  struct heap_track *heaps; /* By process. */
  size_t heap_count;
  int64_t heap_step_ns;
  struct flows flows;
  uint64_t async_count;
};

static void put_microseconds(struct output *out, uint64_t ns) {
  out_unsigned(out, ns / 1000);
  unsigned rest = ns % 1000;
  out_bytes(out, (char[]){'.', '0' + rest / 100, '0' + rest / 10 % 10, '0' + rest % 10}, 4);
}

/* A viewer joins what has one number. So a number that comes again is replaced by one that the
 * kernel never gives out. */
enum { PID_LIMIT = 1 << 22 };

static int64_t pid_of(const struct process *process) {
  return process->pid < 0     ? process->index + 1
         : process->pid_lives ? PID_LIMIT + process->index
                              : process->pid;
}

static int64_t tid_of(const struct thread *thread) {
  if (thread->tid < 0)
    return dict_index(thread) + 1;
  if (thread->tid == thread->process->pid)
    return pid_of(thread->process);
  return thread->has_reused_tid ? 256 * PID_LIMIT + dict_index(thread) : thread->tid;
}

static struct json *open_event(struct chrome *chrome, const char *phase, const char *name,
                               const struct process *process, int64_t tid) {
  struct json *json = &chrome->json;
  json->gap = "\n";
  json_object(json, NULL);
  json_text(json, "ph", phase);
  json_text(json, "name", name);
  json_signed(json, "pid", pid_of(process));
  json_signed(json, "tid", tid);
  return json;
}

static uint64_t offset_of(const struct chrome *chrome, int64_t time_ns) {
  return time_ns > chrome->analysis->origin_ns ? time_ns - chrome->analysis->origin_ns : 0;
}

static void put_counter(struct chrome *chrome, const char *name, const struct process *process,
                        int64_t time_ns, long double value) {
  struct json *json = open_event(chrome, "C", name, process, pid_of(process));
  put_microseconds(json_item(json, "ts"), offset_of(chrome, time_ns));
  json_object(json, "args");
  json_real(json, "value", value);
  json_end_object(json);
  json_end_object(json);
}

/* The highest value is written too, so that no peak falls between two samples. */
static void flush_heap(struct chrome *chrome, const struct process *process) {
  struct heap_track *heap = &chrome->heaps[process->index];
  if (heap->high > heap->now && heap->high > heap->written)
    put_counter(chrome, "heap bytes", process, heap->high_ns, heap->written = heap->high);
  if (heap->now != heap->written)
    put_counter(chrome, "heap bytes", process, heap->now_ns, heap->written = heap->now);
  heap->high = 0;
}

static void track_heap(struct chrome *chrome, const struct image *image, int64_t time_ns) {
  struct heap_track *heap = &GROWN(chrome->heaps, chrome->heap_count, image->process->index);
  /* After a gap, nothing says how much is live. */
  if (image->live_bytes == heap->now || image->lacks_heap)
    return;
  if (time_ns - heap->since_ns >= chrome->heap_step_ns) {
    flush_heap(chrome, image->process);
    heap->since_ns = time_ns;
  }
  heap->now = image->live_bytes;
  heap->now_ns = time_ns;
  if (heap->now > heap->high) {
    heap->high = heap->now;
    heap->high_ns = time_ns;
  }
}

/* A field whose name `other` has too, if that is not NULL, is "end.NAME". */
static void put_fields(struct json *json, const struct ctfread_value *fields, size_t first,
                       const struct ctfread_class *other) {
  for (size_t i = first; fields && i < fields->count; i++) {
    const char *name = ctfread_member_name(fields, i) ?: "";
    char longer[300];
    if (other && ctfread_class_member(other, CTFREAD_PAYLOAD, name) >= 0) {
      snprintf(longer, sizeof longer, END_PREFIX "%s", name);
      name = longer;
    }
    out_json_value(json_item(json, name), &fields->members[i]);
  }
}

static char *keep_fields(struct observer *observer, const struct ctfread_value *fields) {
  struct output *scratch = &((struct chrome *)observer)->scratch;
  out_clear(scratch);
  put_fields(&(struct json){.out = scratch}, fields, 0, NULL);
  return scratch->at == scratch->buffer ? NULL
                                        : must_have(strndup(scratch->buffer, out_length(scratch)));
}

static void put_log_line(struct chrome *chrome, const struct ctfread_item *event) {
  struct json *json = &chrome->json;
  struct ctfread_value message = log_message(&chrome->scratch, event);
  json_object(json, "args");
  out_json_value(json_item(json, "message"), &message);
  json_text(json, "level", level_name(ctfread_class_level(event->event_class)));
  json_text(json, "file", ctfread_class_file(event->event_class));
  json_unsigned(json, "line", ctfread_class_line(event->event_class));
  put_fields(json, event->scope[CTFREAD_PAYLOAD], 0, NULL);
  json_end_object(json);
}

static void put_arguments(struct json *json, const struct step *step) {
  if (!step->subject && !(step->fields && step->fields->count > step->first_field) && !step->kept &&
      !step->unfinished && !step->async_id)
    return;
  json_object(json, "args");
  if (step->subject)
    json_text(json, "on", step->subject);
  if (step->async_id)
    json_unsigned(json, ASYNC_ID_FIELD, *step->async_id);
  if (step->kept)
    out_text(json_item(json, NULL), step->kept);
  put_fields(json, step->fields, step->first_field, step->kept_class);
  if (step->unfinished)
    json_bool(json, "unfinished", true);
  json_end_object(json);
}

static struct json *open_timed(struct chrome *chrome, const char *phase, const char *name,
                               const char *category, const struct thread *thread, int64_t time_ns) {
  struct json *json = open_event(chrome, phase, name, thread->process, tid_of(thread));
  json_text(json, "cat", category);
  put_microseconds(json_item(json, "ts"), offset_of(chrome, time_ns));
  return json;
}

static void put_step(struct chrome *chrome, const struct step *step, int64_t end_ns) {
  struct json *json = open_timed(chrome, step->lasts ? "X" : "i", step->name,
                                 category_names[step->category], step->thread, step->start_ns);
  if (step->lasts)
    put_microseconds(json_item(json, "dur"),
                     offset_of(chrome, end_ns) - offset_of(chrome, step->start_ns));
  else
    json_text(json, "s", "t");
  if (step->log_line)
    put_log_line(chrome, step->log_line);
  else
    put_arguments(json, step);
  json_end_object(json);
}

/* A flow event attaches to the slice that is around it on its thread, and never to an async one.
 * So a point with no such slice gets one of 2 ns, with the flow event in its middle. An async run
 * leads to that of its begin through `bind_id`. */

static void put_binding(struct json *json, const char *direction, uint64_t id, int64_t time_ns) {
  char text[20];
  snprintf(text, sizeof text, "0x%" PRIx64, hash_more(hash_more(id, 0), time_ns));
  json_text(json, "bind_id", text);
  json_bool(json, direction, true);
}

static int64_t time_of(const struct flow_point *point) {
  return point->time_ns + (point->side == SIDE_BEGIN); /* After the async slice has begun. */
}

static void put_anchor(struct chrome *chrome, const struct flow_point *point) {
  struct json *json = open_timed(chrome, "X", FLOW_EVENT, "flow", point->thread, time_of(point));
  put_microseconds(json_item(json, "dur"), 2);
  if (point->side == SIDE_BEGIN)
    put_binding(json, "flow_in", point->id, point->time_ns);
  json_object(json, "args");
  json_unsigned(json, "id", point->id);
  json_end_object(json);
  json_end_object(json);
}

/* Perfetto takes an id only once under one name. */
static void put_flow(void *context, const struct flow_point *point, const char *phase,
                     uint64_t serial) {
  char text[32];
  if (point->side)
    put_anchor(context, point);
  snprintf(text, sizeof text, "flow %" PRIu64, serial);
  struct json *json = open_timed(context, phase, text, "flow", point->thread, time_of(point) + 1);
  snprintf(text, sizeof text, "0x%" PRIx64, point->id);
  if (point->id >> 53) /* JavaScript would round it. */
    json_text(json, "id", text);
  else
    json_unsigned(json, "id", point->id);
  json_text(json, "bp", "e");
  json_end_object(json);
}

static void take_point(struct observer *observer, const struct flow_point *point) {
  flows_take(&((struct chrome *)observer)->flows, point);
}

/* Each run gets an id of its own, as the program's may come again. */
static void put_async(struct chrome *chrome, const struct step *step, int64_t end_ns) {
  const char *category = category_names[CATEGORY_ASYNC];
  struct json *json = open_timed(chrome, "b", step->name, category, step->thread, step->start_ns);
  json_unsigned(json, "id", ++chrome->async_count);
  if (step->async_id)
    put_binding(json, "flow_out", *step->async_id, step->start_ns);
  put_arguments(json, step);
  json_end_object(json);
  json = open_timed(chrome, "e", step->name, category, step->thread, end_ns);
  json_unsigned(json, "id", chrome->async_count);
  json_end_object(json);
}

static void take_step(struct observer *observer, const struct step *step) {
  struct chrome *chrome = (struct chrome *)observer;
  int64_t end_ns = step->start_ns + (int64_t)step->duration_ns;
  if (!step->unfinished && !step->point && step->category != CATEGORY_ASYNC)
    track_heap(chrome, step->thread->image, end_ns);
  if (step->point)
    put_anchor(chrome, step->point);
  else if (step->category == CATEGORY_ASYNC)
    put_async(chrome, step, end_ns);
  else if (!step->counter && step->category != CATEGORY_MEMORY)
    put_step(chrome, step, end_ns);
  else if (step->counter && __builtin_isfinite(step->counter->last))
    put_counter(chrome, step->name, step->thread->process, end_ns, step->counter->last);
}

static void put_name(struct chrome *chrome, const char *what, const struct process *process,
                     int64_t tid, const char *name) {
  struct json *json = open_event(chrome, "M", what, process, tid);
  json_object(json, "args");
  json_text(json, "name", name);
  json_end_object(json);
  json_end_object(json);
}

static void put_readings(struct chrome *chrome, const struct process *process) {
  const struct process_usage *usage = &process->usage;
  for (size_t i = 0; i < usage->count; i++) {
    const struct reading *reading = &usage->readings[i];
    if (reading->usage.resident_bytes && reading->time_ns >= chrome->analysis->options.begin_ns)
      put_counter(chrome, "resident bytes", process, reading->time_ns,
                  reading->usage.resident_bytes);
  }
}

static void put_usage(struct json *json, const struct analysis *analysis) {
  json_array(json, "usage");
  DICT_EACH(const struct process, process, analysis->processes) {
    const struct resources *used = &process->usage.sum;
    if (!process->usage.is_known || !process_counts(analysis, process))
      continue;
    json_object(json, NULL);
    json_signed(json, "pid", pid_of(process));
    json_unsigned(json, "user_ns", used->user_ns);
    json_unsigned(json, "system_ns", used->system_ns);
    json_unsigned(json, "minor_faults", used->minor_faults);
    json_unsigned(json, "major_faults", used->major_faults);
    json_unless(json, "peak_resident_bytes", !used->peak_resident_bytes, used->peak_resident_bytes);
    json_end_object(json);
  }
  json_end_array(json);
}

static void finish(struct observer *observer) {
  struct chrome *chrome = (struct chrome *)observer;
  const struct analysis *analysis = chrome->analysis;
  flows_finish(&chrome->flows);
  DICT_EACH(const struct process, process, analysis->processes) {
    if (process->index < chrome->heap_count)
      flush_heap(chrome, process);
    if (!process_counts(analysis, process))
      continue;
    put_name(chrome, "process_name", process, pid_of(process), process->name);
    put_readings(chrome, process);
  }
  DICT_EACH(const struct thread, thread, analysis->threads) {
    const struct process *process = thread->process;
    if (process_counts(analysis, process) &&
        (thread->image == process->image || thread->tid != process->pid))
      put_name(chrome, "thread_name", process, tid_of(thread), thread->name);
  }
  out_char(chrome->json.out, '\n');
  json_end_array(&chrome->json);
  json_object(&chrome->json, "otherData");
  json_time(&chrome->json, "begin", analysis->origin_ns);
  put_usage(&chrome->json, analysis);
  json_object(&chrome->json, "covers");
  json_coverage(&chrome->json, analysis);
  json_end_object(&chrome->json);
  json_end_object(&chrome->json);
  json_end_line(&chrome->json);
  out_close(&chrome->scratch);
  free(chrome->heaps);
  free(chrome);
}

void export_chrome(struct output *out, struct analysis *analysis) {
  int64_t step_ns = (analysis->end_ns - analysis->begin_ns) / HEAP_SAMPLES;
  struct chrome *chrome = must_have(malloc(sizeof *chrome));
  *chrome = (struct chrome){
      .observer = {take_step, keep_fields, finish, take_point},
      .flows = {put_flow, chrome},
      .json.out = out,
      .analysis = analysis,
      .heap_step_ns = step_ns > HEAP_STEP_LEAST_NS ? step_ns : HEAP_STEP_LEAST_NS,
  };
  out_open_memory(&chrome->scratch);
  analysis_observe(analysis, &chrome->observer);
  json_object(&chrome->json, NULL);
  json_text(&chrome->json, "displayTimeUnit", "ns");
  json_array(&chrome->json, "traceEvents");
}
