/* Flows: the points that TRACE_FLOW marks, and the two ends of each async run.
 *
 * A point belongs to the thread's innermost run. But a coroutine's run also stays open while others
 * have the thread, and only its end shows that. So a run keeps its points until then. */
#include "common/format/ids.h"
#include "tools/analysis/handlers.h"
#include "tools/analysis/runs.h"
#include "tools/util/message.h"

enum { POINTS_MAX = 4096 }; /* Of one run. Further ones are steps of their own. */

static void show_point(struct analysis *analysis, const struct flow_point *point) {
  for (size_t i = 0; i < analysis->observer_count; i++)
    if (analysis->observers[i]->flow)
      analysis->observers[i]->flow(analysis->observers[i], point);
}

static void show_alone(struct analysis *analysis, const struct flow_point *point) {
  struct step step = {.thread = point->thread,
                      .category = CATEGORY_OTHER,
                      .name = FLOW_EVENT,
                      .start_ns = point->time_ns,
                      .point = point};
  show_step(analysis, &step, NULL);
}

void on_flow(struct analysis *analysis, struct event *event) {
  if (!event->counts || !analysis->observer_count)
    return;
  struct thread *thread = thread_of(analysis, event);
  struct flow_point point = {thread, event->time_ns, number(event, F_id), SIDE_NONE, NULL};
  struct run *run = thread->innermost;
  show_point(analysis, &point);
  if (!run || run->point_count == POINTS_MAX) {
    show_alone(analysis, &point);
    return;
  }
  GROWN(run->points, run->point_capacity, run->point_count) = point;
  run->point_count++;
}

void flows_pass(struct analysis *analysis, const struct event *event, const struct scope *scope) {
  const struct run_class *class = &event->info->run;
  /* A held begin comes after the points that followed it. */
  if (event->counts && analysis->observer_count && class->held < 0)
    show_point(analysis, &(struct flow_point){thread_of(analysis, event), event->time_ns,
                                              run_id(class, event->item), class->side, scope});
}

void flows_settle(struct analysis *analysis, const struct run *run, bool holds) {
  for (size_t i = 0; !holds && i < run->point_count; i++)
    show_alone(analysis, &run->points[i]);
}
