/* Trace Event JSON, written as the pass goes. Calls and scopes are complete ("X") events, which
 * stay balanced whatever was lost. Allocations are too many to draw, and become a counter. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/output/export.h"
#include "tools/output/json.h"
#include "tools/output/value.h"
#include "tools/util/message.h"

enum { HEAP_SAMPLES = 20000, HEAP_STEP_LEAST_NS = 10000 };

/* A process's heap since the last sample. */
struct heap_track {
  int64_t since_ns, high_ns, now_ns;
  uint64_t written, high, now;
};

struct chrome {
  struct observer observer;
  struct output *out, scratch;
  struct analysis *analysis;
  struct heap_track *heaps; /* By process. */
  size_t heap_count, events;
  int64_t heap_step_ns;
};

static void put_microseconds(struct output *out, uint64_t ns) {
  out_unsigned(out, ns / 1000);
  unsigned rest = ns % 1000;
  out_bytes(out, (char[]){'.', '0' + rest / 100, '0' + rest / 10 % 10, '0' + rest % 10}, 4);
}

static int64_t pid_of(const struct process *process) {
  return process->pid < 0 ? process->index + 1 : process->pid;
}

static int64_t tid_of(const struct thread *thread) {
  return thread->tid < 0 ? catalog_index(thread) + 1 : thread->tid;
}

static void open_event(struct chrome *chrome, char phase, const char *name,
                       const struct process *process, int64_t tid) {
  struct output *out = chrome->out;
  out_text(out, chrome->events++ ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
  out_char(out, phase);
  out_text(out, "\",\"name\":");
  json_text(out, name);
  out_text(out, ",\"pid\":");
  out_signed(out, pid_of(process));
  out_text(out, ",\"tid\":");
  out_signed(out, tid);
}

static uint64_t offset_of(const struct chrome *chrome, int64_t time_ns) {
  return time_ns > chrome->analysis->origin_ns ? time_ns - chrome->analysis->origin_ns : 0;
}

static void put_time(struct chrome *chrome, int64_t time_ns) {
  out_text(chrome->out, ",\"ts\":");
  put_microseconds(chrome->out, offset_of(chrome, time_ns));
}

static void put_counter(struct chrome *chrome, const char *name, const struct process *process,
                        int64_t time_ns, long double value) {
  open_event(chrome, 'C', name, process, pid_of(process));
  put_time(chrome, time_ns);
  out_text(chrome->out, ",\"args\":{\"value\":");
  json_real(chrome->out, value);
  out_text(chrome->out, "}}");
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
  size_t index = image->process->index;
  if (index >= chrome->heap_count)
    chrome->heaps = grow_to_hold(chrome->heaps, &chrome->heap_count, index, sizeof *chrome->heaps);
  struct heap_track *heap = &chrome->heaps[index];
  if (image->live_bytes == heap->now)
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

/* Members of a JSON object, each with a comma before it. */
static void put_fields(struct output *out, const struct ctfread_value *fields) {
  for (size_t i = 0; fields && i < fields->count; i++) {
    out_char(out, ',');
    json_text(out, ctfread_member_name(fields, i) ?: "");
    out_char(out, ':');
    out_json_value(out, &fields->members[i]);
  }
}

static char *keep_fields(struct observer *observer, const struct ctfread_value *fields) {
  struct output *scratch = &((struct chrome *)observer)->scratch;
  scratch->at = scratch->buffer;
  put_fields(scratch, fields);
  return scratch->at == scratch->buffer
             ? NULL
             : must_have(strndup(scratch->buffer, scratch->at - scratch->buffer));
}

static void put_arguments(struct chrome *chrome, const struct step *step) {
  struct output *scratch = &chrome->scratch;
  scratch->at = scratch->buffer;
  if (step->subject) {
    out_text(scratch, ",\"on\":");
    json_text(scratch, step->subject);
  }
  put_fields(scratch, step->fields);
  out_text(scratch, step->kept ?: "");
  out_text(scratch, step->unfinished ? ",\"unfinished\":true" : "");
  if (scratch->at > scratch->buffer) {
    out_text(chrome->out, ",\"args\":{");
    out_bytes(chrome->out, scratch->buffer + 1, scratch->at - scratch->buffer - 1);
    out_char(chrome->out, '}');
  }
}

static void put_step(struct chrome *chrome, const struct step *step, int64_t end_ns) {
  struct output *out = chrome->out;
  open_event(chrome, step->lasts ? 'X' : 'i', step->name, step->thread->process,
             tid_of(step->thread));
  out_text(out, ",\"cat\":");
  json_text(out, category_names[step->category]);
  put_time(chrome, step->start_ns);
  if (step->lasts) {
    out_text(out, ",\"dur\":");
    put_microseconds(out, offset_of(chrome, end_ns) - offset_of(chrome, step->start_ns));
  } else {
    out_text(out, ",\"s\":\"t\"");
  }
  put_arguments(chrome, step);
  out_char(out, '}');
}

static void take_step(struct observer *observer, const struct step *step) {
  struct chrome *chrome = (struct chrome *)observer;
  int64_t end_ns = step->start_ns + (int64_t)step->duration_ns;
  if (!step->unfinished)
    track_heap(chrome, step->thread->image, end_ns);
  if (!step->counter && step->category != CATEGORY_MEMORY)
    put_step(chrome, step, end_ns);
  else if (step->counter && __builtin_isfinite(step->counter->last))
    put_counter(chrome, step->name, step->thread->process, end_ns, step->counter->last);
}

static void put_name(struct chrome *chrome, const char *what, const struct process *process,
                     int64_t tid, const char *name) {
  open_event(chrome, 'M', what, process, tid);
  out_text(chrome->out, ",\"args\":{\"name\":");
  json_text(chrome->out, name);
  out_text(chrome->out, "}}");
}

static void put_names(struct chrome *chrome) {
  const struct analysis *analysis = chrome->analysis;
  for (size_t i = 0; i < analysis->processes.count; i++) {
    const struct process *process = analysis->processes.records[i];
    if (i < chrome->heap_count)
      flush_heap(chrome, process);
    if (process_counts(analysis, process))
      put_name(chrome, "process_name", process, pid_of(process), process->name);
  }
  for (size_t i = 0; i < analysis->threads.count; i++) {
    const struct thread *thread = analysis->threads.records[i];
    const struct process *process = thread->process;
    if (process_counts(analysis, process) &&
        (thread->image == process->image || thread->tid != process->pid))
      put_name(chrome, "thread_name", process, tid_of(thread), thread->name);
  }
}

void export_chrome(struct output *out, struct analysis *analysis) {
  int64_t step_ns = (analysis->end_ns - analysis->begin_ns) / HEAP_SAMPLES;
  struct chrome chrome = {
      .observer = {take_step, keep_fields},
      .out = out,
      .analysis = analysis,
      .heap_step_ns = step_ns > HEAP_STEP_LEAST_NS ? step_ns : HEAP_STEP_LEAST_NS,
  };
  out_open_memory(&chrome.scratch);
  analysis->observer = &chrome.observer;
  out_text(out, "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"begin\":\"");
  out_time(out, analysis->origin_ns);
  out_text(out, "\"},\"traceEvents\":[");
  analysis_run(analysis);
  put_names(&chrome);
  out_text(out, "\n]}\n");
  analysis->observer = NULL;
  out_close(&chrome.scratch);
  free(chrome.heaps);
}
