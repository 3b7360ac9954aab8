/* The scopes that were open at a crash: on the thread that had the fault, or on every thread where
 * no CRASH_EVENT tells which that was. */
#include <stdlib.h>

#include "tools/analysis/details.h"
#include "tools/analysis/gap.h"
#include "tools/analysis/handlers.h"
#include "tools/analysis/runs.h"
#include "tools/analysis/slowest.h"

enum { OPEN_SCOPES_MAX = 32 };

struct fault {
  size_t count;
  struct open_scope {
    const struct scope *scope;
    const struct thread *thread;
    int64_t start_ns;
    struct kept_fields fields;
  } scopes[OPEN_SCOPES_MAX];
};

const struct column open_scope_columns[] = {
    [OPEN_SCOPE_START] = {"start_ns", "start", CELL_TIME, IN_TEXT},
    [OPEN_SCOPE_NAME] = {"name", "name", CELL_TEXT, IN_TEXT},
    [OPEN_SCOPE_LABEL] = {"label", "fields", CELL_TEXT, IN_TEXT},
    [OPEN_SCOPE_THREAD] = {"thread", "thread", CELL_TEXT, IN_TEXT},
    [OPEN_SCOPE_TID] = {"tid", "tid", CELL_ID, IN_TEXT},
    {"fields", "fields", CELL_TEXT, IN_JSON_ONLY},
    {0},
};

static struct fault *fault_of(struct details *details, const struct process *process) {
  return dict_get(&details->faults, &process, sizeof(void *), sizeof(struct fault), NULL);
}

/* Instrumented functions are left to the stack. A run from before a gap may have ended in it. */
static void note_open_scopes(struct details *details, const struct thread *thread,
                             int64_t whole_ns) {
  struct fault *fault = fault_of(details, thread->process);
  whole_ns = later_of(whole_ns, thread->image->scopes_from_ns);
  for (struct run *run = thread->innermost; run && fault->count < OPEN_SCOPES_MAX;
       run = run->outer) {
    if (run->scope->is_function ||
        run->half.time_ns < later_of(whole_ns, run->stream->scopes_from_ns))
      continue;
    struct open_scope *open = &fault->scopes[fault->count++];
    open->scope = run->scope;
    open->thread = thread;
    open->start_ns = run->half.time_ns;
    fields_copy(&open->fields, &detail_of(details, &run->detail)->fields);
  }
}

void crashes_note_fault(struct analysis *analysis, const struct event *event) {
  const struct thread *thread = thread_of(analysis, event);
  fault_of(analysis->details, thread->process)->count = 0;
  note_open_scopes(analysis->details, thread, event->stream->scopes_from_ns);
}

static bool lacks_crash_event(const struct process *process) {
  return has_crashed(process) && process->end_code != process->fault_signal;
}

static bool has_gap_ahead(const struct coverage *coverage) {
  for (size_t i = coverage ? coverage->next_gap : 0; coverage && i < coverage->gap_count; i++)
    if (coverage->gaps[i].lacks & LACKS_SCOPES)
      return true;
  return false;
}

void crashes_finish(struct analysis *analysis) {
  DICT_EACH(const struct process, process, analysis->processes)
    if (lacks_crash_event(process))
      fault_of(analysis->details, process)->count = 0;
  DICT_EACH(const struct thread, thread, analysis->threads)
    if (lacks_crash_event(thread->process) && thread->image == thread->process->image &&
        !has_gap_ahead(thread->image->coverage))
      note_open_scopes(analysis->details, thread,
                       thread->time ? thread->time->whole_ns : INT64_MIN);
}

struct table *crash_scopes(struct analysis *analysis, const struct process *process) {
  if (!analysis->details || !has_crashed(process) || analysis->options.filtered)
    return NULL;
  const struct fault *fault = fault_of(analysis->details, process);
  struct table *table = table_new(open_scope_columns);
  for (const struct open_scope *open = fault->scopes; open < fault->scopes + fault->count; open++) {
    struct run_fields fields = {.begin = &open->fields};
    ADD_ROW(table, number_cell(time_between(analysis->origin_ns, open->start_ns)),
            text_cell(open->scope->name), fields_label(analysis, fields),
            text_cell(open->thread->name), id_cell(open->thread->tid),
            fields_json(analysis, fields));
  }
  return table;
}

void crashes_free(struct details *details) {
  DICT_EACH(struct fault, fault, details->faults)
    for (size_t i = 0; i < OPEN_SCOPES_MAX; i++)
      free(fault->scopes[i].fields.values);
  dict_free(&details->faults);
}
