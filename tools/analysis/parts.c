/* Hands calls, waits, samples and nested runs to the run that they lie in; see details.h. */
#include "tools/analysis/details.h"
#include "tools/analysis/handlers.h"
#include "tools/analysis/runs.h"

struct run_fields fields_of_run(struct details *details, const struct run *run,
                                const struct event *last, struct kept_fields *second) {
  const struct kept_fields *first = run && run->detail ? &run->detail->fields : NULL;
  fields_keep(&details->writer, second,
              last && last->info->run.side ? last->item->scope[CTFREAD_PAYLOAD] : NULL);
  return run && run->half.is_end
             ? (struct run_fields){second, first, false}
             : (struct run_fields){first, second, last && !last->info->run.is_async};
}

static void add_part(struct details *details, struct run *run, const struct part *part) {
  detail_add_part(detail_of(details, &run->detail), run->half.time_ns, part);
}

static void add_call(struct analysis *analysis, const struct event *event, const struct lock *lock,
                     const struct thread *holder) {
  struct run *run = thread_of(analysis, event)->innermost;
  const struct class_info *info = event->info;
  if (!run || !analysis->details->options.slowest)
    return;
  enum part_kind kind = lock                              ? PART_OF_LOCK
                        : info->category == CATEGORY_IDLE ? PART_OF_IDLE
                                                          : PART_OF_CALL;
  /* A wait for a condition lets go of its mutex, and calls such as dlopen run the program's code.
   */
  bool keeps_locks =
      info->category != CATEGORY_PROCESS && !(info->detail && !strcmp(info->detail, "condition"));
  add_part(analysis->details, run,
           &(struct part){kind, keeps_locks, info->name, event->subject, 1, event->counted_ns,
                          event->counted_ns, event->time_ns, lock, .holder = holder});
}

void parts_add_call(struct analysis *analysis, const struct event *event) {
  if (analysis->details && event->info->handler != on_lock_wait)
    add_call(analysis, event, NULL, NULL);
}

void parts_add_wait(struct analysis *analysis, const struct event *event, const struct lock *lock) {
  int64_t tid = integer(event, F_holder), start_ns = start_of(event);
  const struct thread *holder = tid > 0 ? thread_with_tid(event->image, tid) : NULL;
  if (holder && (holder == thread_of(analysis, event) ||
                 (holder->has_reused_tid && !(holder->time && holder->time->first_ns <= start_ns))))
    holder = NULL;
  if (holder)
    slowest_note_holder(analysis->details, lock, holder, start_ns,
                        number(event, F_error) ? INT64_MAX : event->time_ns, duration_of(event));
  add_call(analysis, event, lock, holder);
}

void parts_add_sample(struct analysis *analysis, const struct cpu_sample *sample) {
  if (!sample->thread->innermost || !analysis->details->options.slowest)
    return;
  const char *name =
      sample->stack ? frame_label(analysis, place_frame(sample->stack->places[0])) : NOT_KNOWN;
  add_part(analysis->details, sample->thread->innermost,
           &(struct part){PART_OF_CPU, .name = dict_string(&analysis->texts, name), .count = 1,
                          .time_ns = sample->cpu_ns, .end_ns = sample->time_ns});
}

/* The run around it gets the calls and samples at any depth, but only its own children as scopes.
 */
void parts_pass_on(struct details *details, struct run *run, uint64_t duration, int64_t end_ns) {
  run->is_summed = !run->lacks_parts;
  add_part(details, run->outer,
           &(struct part){PART_OF_SCOPE, .name = run->scope->name, .count = 1, .time_ns = duration,
                          .max_ns = duration, .end_ns = end_ns});
  for (size_t i = 0; run->detail && i < run->detail->part_count; i++)
    if (run->detail->parts[i].kind != PART_OF_SCOPE)
      add_part(details, run->outer, &run->detail->parts[i]);
}
