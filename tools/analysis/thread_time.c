/* Splits each thread's time into running, waiting in a call, and the rest.
 *
 * No time counts twice. A call may lie within another, and a sample within a call; each comes
 * before the event of what it lies in, which therefore takes off the recent ones that began after
 * it did.
 */
#include <stdlib.h>

#include "tools/analysis/gap.h"
#include "tools/analysis/handlers.h"
#include "tools/analysis/runs.h"
#include "tools/util/message.h"

enum { RECENT = 16 };

/* The latest calls and samples that lie in no other, in a circle. */
struct recent {
  struct stretch {
    int64_t start_ns, end_ns;
    uint64_t cpu_ns; /* Of a sample, which takes no time. */
  } stretches[RECENT];
  unsigned first, count;
  int64_t floor_ns; /* Where the last one ends that has been dropped. */
};

static uint64_t least(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

struct thread_time *time_of_thread(struct thread *thread, int64_t now_ns) {
  if (!thread->time) {
    thread->time = must_have(malloc(sizeof *thread->time));
    *thread->time =
        (struct thread_time){now_ns, now_ns, .whole_ns = INT64_MIN, .plain_from_ns = INT64_MAX};
  }
  return thread->time;
}

void thread_note_gap(struct thread *thread, int64_t until_ns) {
  struct thread_time *time = thread->time;
  if (until_ns > time->whole_ns && !(time->ended_ns && until_ns > time->ended_ns)) {
    time->whole_ns = until_ns;
    time->at_whole = time->sums;
    time->plain_from_ns = INT64_MAX;
  }
}

void thread_enter_packet(struct analysis *analysis, const struct event *event) {
  struct stream *stream = event->stream;
  struct thread *thread = stream->last_thread = thread_of(analysis, event);
  struct thread_time *time = time_of_thread(thread, event->time_ns);
  stream->is_at_packet_start = false;
  event->image->has_libc_events |= event->info->is_libc;
  time->last_ns = later_of(time->last_ns, later_of(event->time_ns, stream->packet_end_ns));
  if (!thread->has_started || stream->scopes_from_ns > time->first_ns)
    thread_note_gap(thread, stream->scopes_from_ns);
}

struct time_use *time_use_of(struct analysis *analysis, const struct time_use *key) {
  bool fresh;
  struct time_use *use =
      dict_get(&analysis->time_uses, key, 5 * sizeof(void *), sizeof *use, &fresh);
  if (fresh)
    *use = *key;
  return use;
}

static struct recent *recent_of(struct thread_time *time) {
  if (!time->recent) {
    time->recent = must_have(calloc(1, sizeof *time->recent));
    time->recent->floor_ns = time->ended_ns ?: INT64_MIN;
  }
  return time->recent;
}

static struct stretch *latest(struct recent *recent) {
  return recent->count ? &recent->stretches[(recent->first + recent->count - 1) % RECENT] : NULL;
}

static inline void push(struct recent *recent, struct stretch stretch) {
  if (recent->count == RECENT)
    recent->floor_ns = recent->stretches[recent->first++ % RECENT].end_ns;
  else
    recent->count++;
  recent->stretches[(recent->first + recent->count - 1) % RECENT] = stretch;
}

void thread_add_sample(struct thread *thread, int64_t now_ns, uint64_t cpu_ns) {
  thread->time->sums.sampled_ns += cpu_ns;
  thread->time->plain_from_ns = INT64_MAX;
  push(recent_of(thread->time), (struct stretch){now_ns, now_ns, cpu_ns});
}

/* Returns what the call adds. Its start is worked out from its duration, and may be a little off.
 */
static inline struct time_sums add_call(struct thread_time *time, int64_t start_ns,
                                        int64_t end_ns) {
  struct recent *recent = recent_of(time);
  struct time_sums added = {0};
  struct stretch *last = latest(recent);
  uint64_t inside_ns = 0;
  if (last && last->end_ns > end_ns)
    return added;
  time->first_ns = earlier_of(time->first_ns, start_ns);
  start_ns = later_of(start_ns, time->whole_ns);
  for (; last && last->start_ns >= start_ns; recent->count--, last = latest(recent)) {
    inside_ns += time_between(last->start_ns, last->end_ns);
    added.sampled_in_calls_ns += last->cpu_ns;
  }
  start_ns = earlier_of(later_of(start_ns, last ? last->end_ns : recent->floor_ns), end_ns);
  push(recent, (struct stretch){start_ns, end_ns, 0});
  added.in_calls_ns = time_between(start_ns, end_ns);
  added.in_calls_ns -= least(inside_ns, added.in_calls_ns);
  time->sums.in_calls_ns += added.in_calls_ns;
  time->sums.sampled_in_calls_ns += added.sampled_in_calls_ns;
  return added;
}

static bool wants_wall_time(const struct analysis *analysis) {
  return analysis->has_sampling && analysis->wants_scope_paths;
}

static void add_to_use(struct analysis *analysis, const struct time_use *key, int64_t from_ns,
                       int64_t to_ns, struct time_sums added) {
  struct time_use *use = time_use_of(analysis, key);
  use->time_ns += added.in_calls_ns;
  use->sampled_in_call_ns += added.sampled_in_calls_ns;
  ENTER(analysis, BREAKDOWN_TIME, use, use->thread, from_ns,
        to_ns, [AMOUNT_TIME] = added.in_calls_ns);
}

static __attribute__((noinline)) void add_any_call(struct analysis *analysis,
                                                   const struct event *event) {
  struct thread *thread = event->stream->thread ?: thread_of(analysis, event);
  int64_t end_ns = within_window(analysis, event->time_ns);
  struct time_sums added =
      add_call(time_of_thread(thread, end_ns), end_ns - (int64_t)event->counted_ns, end_ns);
  enum category category = event->info->category;
  event->image->has_libc_events = true;
  if (!analysis->has_sampling)
    thread->time->plain_from_ns =
        later_of(latest(thread->time->recent)->end_ns, thread->time->whole_ns);
  if (wants_wall_time(analysis))
    add_to_use(analysis,
               &(struct time_use){thread, open_path(thread, event),
                                  symbols_stack(analysis->symbols, event->item), event->info->name,
                                  .lock = category == CATEGORY_LOCK || category == CATEGORY_IDLE
                                              ? event->subject
                                              : NULL},
               end_ns - (int64_t)event->counted_ns, end_ns, added);
}

/* Most calls only follow the one before. */
void thread_add_call(struct analysis *analysis, const struct event *event) {
  struct thread_time *time = event->stream->thread ? event->stream->thread->time : NULL;
  int64_t start_ns = event->time_ns - (int64_t)event->counted_ns;
  if (!time || start_ns <= time->plain_from_ns || analysis->past_window) {
    add_any_call(analysis, event);
    return;
  }
  time->sums.in_calls_ns += event->counted_ns;
  time->plain_from_ns = event->time_ns;
  push(time->recent, (struct stretch){start_ns, event->time_ns, 0});
}

void thread_add_open_call(struct analysis *analysis, const struct open_call *call,
                          int64_t until_ns) {
  struct thread_time *time = time_of_thread((struct thread *)call->thread, call->start_ns);
  struct time_sums added = add_call(time, within_window(analysis, call->start_ns), until_ns);
  time->last_ns = later_of(time->last_ns, until_ns);
  call->thread->image->has_libc_events = true;
  if (wants_wall_time(analysis))
    add_to_use(
        analysis,
        &(struct time_use){call->thread, call->path, call->stack, call->name,
                           .lock = call->lock && call->lock->address ? call->lock->name : NULL},
        call->start_ns, until_ns, added);
}

static void forget_recent(struct thread_time *time) {
  free(time->recent);
  free(time->samples);
  time->recent = NULL;
  time->plain_from_ns = INT64_MAX;
  time->samples = NULL;
  time->sample_count = time->sample_capacity = 0;
  time->has_dropped_samples = true;
}

void thread_time_end(struct thread *thread, const struct event *event) {
  struct thread_time *time = time_of_thread(thread, event->time_ns);
  time->ended_ns = event->time_ns;
  time->end_cpu_ns = number(event, F_cpu_ns) >> 60 ? 0 : number(event, F_cpu_ns);
  forget_recent(time);
}

/* The split */

bool sees_calls(const struct analysis *analysis, const struct image *image, int64_t from_ns,
                int64_t to_ns) {
  const struct coverage *coverage = image->coverage;
  for (size_t i = 0; coverage && coverage->lacks_waits && i < coverage->gap_count; i++)
    if (coverage->gaps[i].lacks & LACKS_WAITS && coverage->gaps[i].begin_ns < to_ns &&
        coverage->gaps[i].end_ns > from_ns)
      return false;
  return image->has_libc_events && !analysis->options.filtered;
}

bool has_all_samples(const struct analysis *analysis, const struct image *image, int64_t from_ns,
                     int64_t to_ns) {
  return was_sampled(image, from_ns, to_ns) && few_are_lost(&image->sampled) &&
         !analysis->options.filtered;
}

/* Readings show that a thread lived, but not whether it was in a call that has yet to return. */
static void settle_life(const struct thread *thread) {
  struct thread_time *time = thread->time;
  const struct image *image = thread->image;
  int64_t first_ns, last_ns;
  bool is_over = image->process->end || image != image->process->image || !image->has_libc_events;
  if (thread_readings_span(thread, &first_ns, &last_ns)) {
    time->first_ns = earlier_of(time->first_ns, first_ns);
    time->last_ns =
        later_of(time->last_ns, is_over ? last_ns : earlier_of(last_ns, image->status_ns));
  }
  time->last_ns = time->ended_ns ?: time->last_ns;
}

static uint64_t waiting_in(struct time_sums sums, uint64_t not_running_ns) {
  return least(sums.in_calls_ns - least(sums.sampled_in_calls_ns, sums.in_calls_ns),
               not_running_ns);
}

static void settle_rest(struct analysis *analysis, const struct thread *thread) {
  struct thread_time *time = thread->time;
  int64_t from_ns = within_window(analysis, time->first_ns);
  int64_t to_ns = within_window(analysis, time->last_ns);
  uint64_t life_ns = time_between(from_ns, to_ns), clock_ns;
  uint64_t not_running_ns = life_ns - least(time->sums.sampled_ns, life_ns);
  bool is_whole = time->whole_ns <= from_ns;
  time->waiting_ns = waiting_in(time->sums, not_running_ns);
  time->rest_ns = not_running_ns - time->waiting_ns;
  time->rest_name =
      !is_whole || !has_all_samples(analysis, thread->image, from_ns, to_ns) ? NOT_KNOWN
      : sees_calls(analysis, thread->image, from_ns, to_ns) ? "(neither running nor in a call)"
                                                            : "(not running)";
  if (!analysis->has_sampling || (is_whole && was_sampled(thread->image, from_ns, to_ns)) ||
      !time_between(from_ns, to_ns) || !thread->image->selected)
    return;
  analysis->lacks_cpu_samples = true;
  if (thread_clock_gain(thread, from_ns, to_ns, &clock_ns))
    analysis->unsampled_ns += clock_ns - least(time->sums.sampled_ns, clock_ns);
}

static uint64_t own_waiting(const struct time_use *use) {
  return use->call ? use->time_ns - least(use->sampled_in_call_ns, use->time_ns) : 0;
}

/* A sample stands for more time than a short call has. So the calls of a thread are scaled until
 * they add up to its waiting. */
void thread_times_finish(struct analysis *analysis) {
  DICT_EACH(const struct thread, thread, analysis->threads) {
    if (!thread->time)
      continue;
    settle_life(thread);
    settle_rest(analysis, thread);
  }
  DICT_EACH(const struct time_use, use, analysis->time_uses)
    use->thread->time->uses_waiting_ns += own_waiting(use);
  DICT_EACH(struct time_use, use, analysis->time_uses) {
    const struct thread_time *time = use->thread->time;
    if (own_waiting(use))
      use->waiting_ns =
          (uint64_t)((long double)own_waiting(use) * time->waiting_ns / time->uses_waiting_ns);
  }
}

void thread_times_free(struct analysis *analysis) {
  DICT_EACH(const struct thread, thread, analysis->threads) {
    if (thread->time)
      forget_recent(thread->time);
    free(thread->time);
  }
  dict_free(&analysis->time_uses);
}

const struct column thread_columns[] = {
    {"time_ns", "time", CELL_TIME, IN_TEXT},
    {"running_ns", "running", CELL_TIME, IN_TEXT},
    {"waiting_ns", "waiting", CELL_TIME, IN_TEXT},
    {"other_ns", "other", CELL_TIME, IN_TEXT},
    {"unknown_ns", "not known", CELL_TIME, IN_TEXT},
    {"pid", "pid", CELL_ID, IN_TEXT_IF_SEVERAL},
    {"tid", "tid", CELL_ID, IN_TEXT},
    {"thread", "thread", CELL_TEXT, IN_TEXT},
    {0},
};

/* Only the time since its last gap is split. */
void add_thread_row(struct analysis *analysis, struct table *table, const struct thread *thread) {
  const struct thread_time *time = thread->time;
  int64_t from_ns = within_window(analysis, later_of(time->first_ns, time->whole_ns));
  int64_t to_ns = within_window(analysis, time->last_ns);
  uint64_t life_ns = time_between(within_window(analysis, time->first_ns), to_ns);
  uint64_t whole_ns = time_between(from_ns, to_ns), running_ns;
  struct time_sums sums = {time->sums.sampled_ns - time->at_whole.sampled_ns,
                           time->sums.in_calls_ns - time->at_whole.in_calls_ns,
                           time->sums.sampled_in_calls_ns - time->at_whole.sampled_in_calls_ns};
  bool has_calls = sees_calls(analysis, thread->image, from_ns, to_ns);
  bool has_clock = thread_clock_gain(thread, from_ns, to_ns, &running_ns);
  bool has_running = has_clock || has_all_samples(analysis, thread->image, from_ns, to_ns);
  if (!life_ns || !(has_running || has_calls))
    return;
  running_ns = least(has_clock ? running_ns : has_running ? sums.sampled_ns : 0, whole_ns);
  uint64_t waiting_ns = has_calls ? waiting_in(sums, whole_ns - running_ns) : 0;
  uint64_t other_ns = has_running ? whole_ns - running_ns - waiting_ns : 0;
  ADD_ROW(table, number_cell(life_ns), number_unless(!has_running, running_ns),
          number_unless(!has_calls, waiting_ns), number_unless(!has_running, other_ns),
          number_cell(life_ns - running_ns - waiting_ns - other_ns), id_cell(thread->process->pid),
          id_cell(thread->tid), text_cell(thread->name));
  table_tag(table, thread);
}

void fill_threads(struct analysis *analysis, struct table *table) {
  DICT_EACH(const struct thread, thread, analysis->threads)
    if (thread->time && thread->image->selected && thread->tid >= 0)
      add_thread_row(analysis, table, thread);
}
