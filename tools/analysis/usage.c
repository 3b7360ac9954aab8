/* The kernel's figures for processes and threads, and the times when sampling was on. The survey
 * gathers them, since a snapshot gives its readings long after they were taken. */
#include <stdlib.h>

#include "common/format/ids.h"
#include "tools/analysis/gap.h"
#include "tools/analysis/handlers.h"
#include "tools/util/message.h"

struct clock_reading {
  int64_t tid, time_ns;
  uint64_t cpu_ns;
};

struct image_usage {
  struct reading *readings;
  struct clock_reading *clocks; /* By thread, and then by time. */
  struct sampling {
    int64_t since_ns;
    bool is_on;
  } * sampling;
  size_t reading_count, reading_capacity, clock_count, clock_capacity;
  size_t sampling_count, sampling_capacity;
};

/* Never above some decades, or a million terabytes, so that sums cannot overflow. */
static uint64_t figure(const struct ctfread_value *value) {
  return is_integer(value) && !(value->u >> 60) ? value->u : 0;
}

static struct image_usage *usage_of(struct analysis *analysis, const struct ctfread_item *item) {
  struct coverage *coverage = coverage_of(analysis, item->trace);
  return coverage->usage = coverage->usage ?: must_have(calloc(1, sizeof *coverage->usage));
}

static int64_t time_read(const struct ctfread_item *item) {
  const struct ctfread_value *until = ctfread_field(item, "until");
  return is_integer(until) ? ctfread_time_at(item, until->u) : item->time_ns;
}

void usage_survey(struct analysis *analysis, const struct ctfread_item *item) {
#define FIELD(name) figure(ctfread_field(item, #name)),
  if (!strcmp(item->name, USAGE_EVENT)) {
    struct image_usage *usage = usage_of(analysis, item);
    GROWN(usage->readings, usage->reading_capacity, usage->reading_count) =
        (struct reading){time_read(item), {0, USAGE_FIELDS(FIELD)}};
    usage->reading_count++;
  } else if (!strcmp(item->name, THREAD_USAGE_EVENT)) {
    struct image_usage *usage = usage_of(analysis, item);
    GROWN(usage->clocks, usage->clock_capacity, usage->clock_count) = (struct clock_reading){
        (int64_t)figure(ctfread_field(item, "thread")), time_read(item), FIELD(cpu_ns)};
    usage->clock_count++;
  } else if (!strcmp(item->name, SAMPLING_EVENT)) {
    struct image_usage *usage = usage_of(analysis, item);
    bool is_on = figure(ctfread_field(item, "hz"));
    int64_t since_ns = usage->sampling_count ? item->time_ns : INT64_MIN;
    GROWN(usage->sampling, usage->sampling_capacity, usage->sampling_count) =
        (struct sampling){since_ns, is_on};
    usage->sampling_count++;
    analysis->has_sampling |= is_on;
  }
}

static const struct image_usage *usage_in(const struct image *image) {
  static const struct image_usage none;
  return image->coverage && image->coverage->usage ? image->coverage->usage : &none;
}

bool was_sampled(const struct image *image, int64_t from_ns, int64_t to_ns) {
  const struct image_usage *usage = usage_in(image);
  size_t begun = PARTITION_POINT(i, usage->sampling_count, usage->sampling[i].since_ns <= from_ns);
  if (!usage->sampling_count)
    return false;
  for (size_t i = begun - 1; i < usage->sampling_count && usage->sampling[i].since_ns <= to_ns; i++)
    if (!usage->sampling[i].is_on)
      return false;
  return true;
}

/* Threads */

static int by_thread(const void *left, const void *right) {
  const struct clock_reading *a = left, *b = right;
  return ORDER(a->tid, b->tid) ?: ORDER(a->time_ns, b->time_ns);
}

static size_t first_clock_from(const struct image_usage *usage, int64_t tid, int64_t time_ns) {
  const struct clock_reading wanted = {tid, time_ns, 0};
  return PARTITION_POINT(i, usage->clock_count, by_thread(&usage->clocks[i], &wanted) < 0);
}

/* The readings of a thread, and not of another that had its tid. Returns their number. */
static size_t clocks_of(const struct thread *thread, const struct clock_reading **clocks) {
  const struct image_usage *usage = usage_in(thread->image);
  const struct thread_time *time = thread->time;
  size_t first =
      first_clock_from(usage, thread->tid,
                       thread->has_reused_tid || thread->has_started ? time->first_ns : INT64_MIN);
  size_t end =
      first_clock_from(usage, thread->tid, time->ended_ns ?: time->next_with_tid_ns ?: INT64_MAX);
  *clocks = end > first ? usage->clocks + first : NULL;
  return end > first ? end - first : 0;
}

bool thread_readings_span(const struct thread *thread, int64_t *first_ns, int64_t *last_ns) {
  const struct clock_reading *clocks;
  size_t count = clocks_of(thread, &clocks);
  if (count) {
    *first_ns = clocks[0].time_ns;
    *last_ns = clocks[count - 1].time_ns;
  }
  return count;
}

struct bounds {
  uint64_t low, high;
};

/* A CPU clock never goes back, and never outruns the wall clock. */
static void narrow(struct bounds *bounds, int64_t time_ns, int64_t read_ns, uint64_t cpu_ns) {
  uint64_t ahead = time_between(time_ns, read_ns);
  uint64_t low = cpu_ns - (ahead < cpu_ns ? ahead : cpu_ns);
  uint64_t high = cpu_ns + time_between(read_ns, time_ns);
  bounds->low = low > bounds->low ? low : bounds->low;
  bounds->high = high < bounds->high ? high : bounds->high;
}

/* `*doubt` gains by how much it may be off. The bounds can cross, as /proc lags by up to a tick. */
static uint64_t clock_at(const struct thread *thread, int64_t time_ns, uint64_t *doubt) {
  const struct clock_reading *clocks;
  const struct thread_time *time = thread->time;
  struct bounds bounds = {0, INT64_MAX};
  for (size_t i = 0, count = clocks_of(thread, &clocks); i < count; i++) {
    if (clocks[i].time_ns == time_ns)
      return clocks[i].cpu_ns;
    narrow(&bounds, time_ns, clocks[i].time_ns, clocks[i].cpu_ns);
  }
  if (thread->has_started)
    narrow(&bounds, time_ns, time->first_ns, 0);
  if (time->end_cpu_ns)
    narrow(&bounds, time_ns, time->ended_ns, time->end_cpu_ns);
  *doubt += bounds.high > bounds.low ? (bounds.high - bounds.low) / 2 : 0;
  return bounds.low / 2 + bounds.high / 2;
}

bool thread_clock_gain(const struct thread *thread, int64_t from_ns, int64_t to_ns,
                       uint64_t *gain) {
  uint64_t doubt = 0, from = clock_at(thread, from_ns, &doubt),
           to = clock_at(thread, to_ns, &doubt);
  *gain = to > from ? to - from : 0;
  return doubt <= time_between(from_ns, to_ns) / 100 && from < INT64_MAX / 4;
}

/* Processes */

static int by_time(const void *left, const void *right) {
  return ORDER(((const struct reading *)left)->time_ns, ((const struct reading *)right)->time_ns);
}

static void add_reading(const struct analysis *analysis, const struct image *image,
                        struct reading reading) {
  struct process_usage *usage = &image->process->usage;
  if (reading.time_ns > analysis->options.end_ns)
    return;
  /* Until its exec, a child has its parent's pages. */
  if (image->forked && image != image->process->image)
    reading.usage.peak_resident_bytes = 0;
  GROWN(usage->readings, usage->capacity, usage->count) = reading;
  usage->count++;
  usage->is_known |= image == image->process->image;
}

static void take_image(const struct analysis *analysis, const struct image *image) {
  const struct image_usage *usage = usage_in(image);
  if (usage->clock_count)
    qsort(usage->clocks, usage->clock_count, sizeof *usage->clocks, by_thread);
  for (size_t i = 0; i < usage->reading_count; i++)
    add_reading(analysis, image, usage->readings[i]);
#define ENTRY(name) figure(ctfread_trace_env(image->trace, #name)),
  if (!usage->reading_count && ctfread_trace_env(image->trace, "user_ns") &&
      analysis->end_ns < analysis->options.end_ns)
    add_reading(analysis, image,
                (struct reading){image->process->end_ns, {0, USAGE_FIELDS(ENTRY)}});
}

static uint64_t gain_of(uint64_t before, uint64_t after) {
  return after > before ? after - before : 0;
}

static void sum_up(const struct analysis *analysis, struct process *process) {
  struct process_usage *usage = &process->usage;
  qsort(usage->readings, usage->count, sizeof *usage->readings, by_time);
  struct reading first = {process->start_ns, {0}}, last = usage->readings[usage->count - 1];
  uint64_t peak = 0;
  for (const struct reading *at = usage->readings; at < usage->readings + usage->count; at++) {
    first = at->time_ns <= analysis->options.begin_ns ? *at : first;
    peak = at->usage.peak_resident_bytes > peak ? at->usage.peak_resident_bytes : peak;
  }
#define GAIN(name) .name = gain_of(first.usage.name, last.usage.name)
  usage->sum = (struct resources){GAIN(user_ns), GAIN(system_ns), GAIN(minor_faults),
                                  GAIN(major_faults), .peak_resident_bytes = peak};
  usage->from_ns = first.time_ns;
  usage->until_ns = last.time_ns;
  /* Readings from before its last exec say nothing of the program that did the work. */
  usage->is_known &= !process->in_exec && last.time_ns > analysis->options.begin_ns;
}

void usage_finish(struct analysis *analysis) {
  for (size_t i = 0; i < analysis->image_count; i++)
    if (analysis->images[i])
      take_image(analysis, analysis->images[i]);
  DICT_EACH(struct process, process, analysis->processes)
    if (process->usage.count)
      sum_up(analysis, process);
}

void usage_free(struct analysis *analysis) {
  DICT_EACH(struct process, process, analysis->processes)
    free(process->usage.readings);
  DICT_EACH(struct coverage, coverage, analysis->coverages) {
    if (!coverage->usage)
      continue;
    free(coverage->usage->readings);
    free(coverage->usage->clocks);
    free(coverage->usage->sampling);
    free(coverage->usage);
  }
}
