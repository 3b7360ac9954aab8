/* Keeps the open runs; see runs.h. */
#include "tools/analysis/runs.h"

#include <stdlib.h>

#include "tools/analysis/details.h"
#include "tools/util/message.h"

static char **keep(const struct analysis *analysis, const struct ctfread_item *event) {
  char **kept = NULL;
  for (size_t i = 0; i < analysis->observer_count; i++) {
    struct observer *observer = analysis->observers[i];
    char *text = observer->keep ? observer->keep(observer, event->scope[CTFREAD_PAYLOAD]) : NULL;
    if (text) {
      kept = kept ?: must_have(calloc(analysis->observer_count, sizeof *kept));
      kept[i] = text;
    }
  }
  return kept;
}

struct run *run_open(struct analysis *analysis, struct thread *thread, struct scope *scope,
                     const struct run_class *class, const struct ctfread_item *event) {
  struct run *run = analysis->spare_runs;
  if (run)
    analysis->spare_runs = run->outer;
  else
    run = must_have(malloc(sizeof *run));
  *run = (struct run){.scope = scope, .thread = thread};
  pairs_add(&analysis->runs, &run->half, class, event);
  if (!event->has_time)
    run->half.time_ns = analysis->begin_ns;
  if (!class->side)
    return run;
  run->is_exact = class->id >= 0;
  run->is_held = class->held >= 0;
  run->id = run_id(class, event);
  if (analysis->observer_count)
    run->kept = keep(analysis, event);
  if (analysis->details && event->scope[CTFREAD_PAYLOAD] && event->scope[CTFREAD_PAYLOAD]->count)
    fields_keep(&analysis->details->writer, &detail_of(analysis->details, &run->detail)->fields,
                event->scope[CTFREAD_PAYLOAD]);
  run->kept_class = event->event_class;
  return run;
}

void run_close(struct analysis *analysis, struct run *run) {
  run_leave_thread(run);
  if (run->entered_at)
    functions_forget_run(run);
  pairs_remove(&analysis->runs, &run->half);
  for (size_t i = 0; run->kept && i < analysis->observer_count; i++)
    free(run->kept[i]);
  if (run->kept || run->points) {
    free(run->kept);
    free(run->points);
  }
  if (run->detail)
    detail_release(analysis->details, run->detail);
  run->outer = analysis->spare_runs;
  analysis->spare_runs = run;
}

void runs_free(struct analysis *analysis) {
  while (oldest_run(analysis))
    run_close(analysis, oldest_run(analysis));
  for (struct run *run; (run = analysis->spare_runs); free(run))
    analysis->spare_runs = run->outer;
  pairs_free(&analysis->runs);
}

void run_enter_thread(struct run *run) {
  struct thread *thread = run->thread;
  size_t index = dict_index(run->scope);
  GROWN(thread->open_counts, thread->open_capacity, index)++;
  if ((run->outer = thread->innermost))
    run->outer->inner = run;
  thread->innermost = run;
  run->is_on_thread = true;
}

void run_leave_thread(struct run *run) {
  if (!run->is_on_thread)
    return;
  run->thread->open_counts[dict_index(run->scope)]--;
  *(run->inner ? &run->inner->outer : &run->thread->innermost) = run->outer;
  if (run->outer) {
    run->outer->inner = run->inner;
    run->outer->lacks_parts |= !run->is_summed;
  }
  run->outer = run->inner = NULL;
  run->is_on_thread = false;
}

uint32_t runs_on_thread(const struct thread *thread, const struct scope *scope) {
  size_t index = dict_index(scope);
  return index < thread->open_capacity ? thread->open_counts[index] : 0;
}
