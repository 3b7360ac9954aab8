/* CPU samples: by stack, by function, and by the scope that they fall in. */
#include <stdlib.h>

#include "tools/analysis/handlers.h"
#include "tools/analysis/runs.h"
#include "tools/symbols/standard.h"
#include "tools/util/message.h"

enum { SAMPLES_KEPT = 1 << 13 };

static uint64_t cpu_of(const struct event *event) {
  uint64_t cpu_ns = number(event, F_cpu_ns);
  return cpu_ns >> 50 ? 0 : cpu_ns;
}

/* For runs whose begin comes late or never. */
static void mark_sample(struct thread_time *time, int64_t now_ns) {
  if (time->sample_count == SAMPLES_KEPT) {
    time->sample_count /= 2;
    memmove(time->samples, time->samples + time->sample_count,
            time->sample_count * sizeof *time->samples);
    time->has_dropped_samples = true;
  }
  GROWN(time->samples, time->sample_capacity, time->sample_count) =
      (struct sample_mark){now_ns, time->sums.sampled_ns};
  time->sample_count++;
}

void on_sample(struct analysis *analysis, struct event *event) {
  if (!event->counts)
    return;
  struct thread *thread = thread_of(analysis, event);
  struct cpu_sample sample = {thread, event->time_ns, cpu_of(event),
                              symbols_stack(analysis->symbols, event->item)};
  mark_sample(time_of_thread(thread, event->time_ns), event->time_ns);
  thread_add_sample(thread, event->time_ns, sample.cpu_ns);
  struct time_use *use = time_use_of(
      analysis, &(struct time_use){thread, open_path(thread, event), .stack = sample.stack});
  use->time_ns += sample.cpu_ns;
  ENTER_EVENT(analysis, BREAKDOWN_TIME, use, event, [AMOUNT_TIME] = sample.cpu_ns);
  if (analysis->details)
    parts_add_sample(analysis, &sample);
  event->image->sampled.cpu_ns += sample.cpu_ns;
  analysis->sampled.cpu_ns += sample.cpu_ns;
  for (size_t i = 0; i < analysis->observer_count; i++)
    if (analysis->observers[i]->sample)
      analysis->observers[i]->sample(analysis->observers[i], &sample);
}

/* They are the process's: the thread that tells of them need not be the one that ran. */
void on_samples_lost(struct analysis *analysis, struct event *event) {
  if (!event->counts)
    return;
  event->image->sampled.lost_ns += cpu_of(event);
  analysis->sampled.lost_ns += cpu_of(event);
}

/* Scopes */

static bool sampled_before(const struct thread_time *time, int64_t time_ns, uint64_t *before_ns) {
  size_t earlier = PARTITION_POINT(i, time->sample_count, time->samples[i].time_ns < time_ns);
  *before_ns =
      earlier < time->sample_count ? time->samples[earlier].before_ns : time->sums.sampled_ns;
  return earlier || !time->has_dropped_samples;
}

void samples_count_run(const struct thread *thread, struct scope *scope, const struct run *run,
                       int64_t start_ns, int64_t end_ns) {
  const struct thread_time *time = thread->time;
  uint64_t before_ns = run ? run->sampled_before_ns : 0;
  if (!was_sampled(thread->image, start_ns, end_ns) ||
      (time &&
       (start_ns < time->whole_ns || (!run && !sampled_before(time, start_ns, &before_ns)))))
    scope->lacks_cpu = true;
  else if (time &&
           !((scope->is_function || scope->names_function) && runs_on_thread(thread, scope)))
    scope->cpu_ns += time->sums.sampled_ns - before_ns;
}

struct cell scope_cpu_cell(const struct analysis *analysis, const struct scope *scope) {
  bool is_known = analysis->has_sampling && few_are_lost(&analysis->sampled) &&
                  !analysis->options.filtered && scope_has_self(scope) && !scope->lacks_cpu;
  return number_unless(!is_known,
                       scope->cpu_ns < scope->total_ns ? scope->cpu_ns : scope->total_ns);
}

/* Functions */

const struct column cpu_columns[] = {
    {"self_ns", "self", CELL_TIME, IN_TEXT},
    {"total_ns", "total", CELL_TIME, IN_TEXT},
    {"program", "program", CELL_TEXT, IN_TEXT_IF_SEVERAL},
    {"module", "module", CELL_TEXT, IN_JSON_ONLY},
    {"file", "file", CELL_TEXT, IN_PAGE},
    {"function", "function", CELL_TEXT, IN_TEXT},
    {0},
};

struct function_sum {
  const char *program, *module, *function, *file;
  uint64_t self_ns, total_ns;
  const struct stack *counted_for; /* So that a recursive function counts once. */
};

static struct function_sum *sum_of(struct analysis *analysis, struct dict *sums,
                                   const char *program, const struct frame *frame) {
  const char *label = frame_label(analysis, frame);
  if (frame->module && runtime_of_module(frame->module) == RUNTIME_TRACER)
    label = analysis_text(analysis, "%s (in ctftrace)", label);
  const void *key[] = {program, frame->module, dict_string(&analysis->texts, label)};
  bool fresh;
  struct function_sum *sum = dict_get(sums, key, sizeof key, sizeof *sum, &fresh);
  if (fresh)
    *sum = (struct function_sum){program, frame->module, key[2], .file = frame->file};
  return sum;
}

static void add_stack(struct analysis *analysis, struct dict *sums, const struct stack *stack,
                      uint64_t cpu_ns) {
  sum_of(analysis, sums, stack->program, place_frame(stack->places[0]))->self_ns += cpu_ns;
  STACK_EACH(frame, stack) {
    struct function_sum *sum = sum_of(analysis, sums, stack->program, frame);
    sum->total_ns += sum->counted_for == stack ? 0 : cpu_ns;
    sum->counted_for = stack;
  }
}

void fill_cpu(struct analysis *analysis, struct table *table) {
  struct dict stacks = {0}, sums = {0};
  uint64_t unknown_ns = analysis->sampled.lost_ns + analysis->unsampled_ns;
  DICT_EACH(const struct time_use, use, analysis->time_uses)
    if (!use->call && use->stack)
      *(uint64_t *)dict_get(&stacks, &use->stack, sizeof(void *), sizeof(uint64_t), NULL) +=
          use->time_ns;
    else if (!use->call)
      unknown_ns += use->time_ns;
  DICT_EACH(const uint64_t, cpu_ns, stacks)
    add_stack(analysis, &sums, *(const struct stack *const *)dict_key(cpu_ns), *cpu_ns);
  DICT_EACH(const struct function_sum, sum, sums)
    ADD_ROW(table, number_cell(sum->self_ns), number_cell(sum->total_ns), text_cell(sum->program),
            text_cell(sum->module), text_cell(sum->file), text_cell(sum->function));
  if (unknown_ns)
    ADD_ROW(table, number_cell(unknown_ns), number_cell(unknown_ns), {0}, {0}, {0},
            text_cell(NOT_KNOWN));
  table_sort(table, column_named(cpu_columns, "total_ns"));
  dict_free(&stacks);
  dict_free(&sums);
}
