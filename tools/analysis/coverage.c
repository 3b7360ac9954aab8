/* Applies an image's gaps as the pass reaches them; see gap.h. */
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>

#include "common/format/environment.h"
#include "tools/analysis/descriptors.h"
#include "tools/analysis/gap.h"
#include "tools/analysis/handlers.h"

struct coverage *coverage_of(struct analysis *analysis, const struct ctfread_trace *trace) {
  size_t index = ctfread_trace_process(trace);
  bool fresh;
  struct coverage *coverage =
      dict_get(&analysis->coverages, &index, sizeof index, sizeof *coverage, &fresh);
  if (fresh)
    *coverage = (struct coverage){.trace = trace,
                                  .descriptors_from_ns = INT64_MIN,
                                  .frees_from_ns = INT64_MIN,
                                  .mappings_from_ns = INT64_MIN};
  return coverage;
}

/* The tracer's table */

/* The latest lifetime of a descriptor that began by then, on the clock of `item`; or NULL. */
static const struct lifetime *latest(const struct coverage *coverage, int64_t fd,
                                     const struct ctfread_item *item, int64_t time_ns) {
  const struct lifetime *all = coverage->lifetimes;
  size_t begun = PARTITION_POINT(
      i, coverage->lifetime_count,
      all[i].fd < fd || (all[i].fd == fd && ctfread_time_at(item, all[i].since) <= time_ns));
  return begun && all[begun - 1].fd == fd ? &all[begun - 1] : NULL;
}

/* A call's start is less sure than its end. So where a lifetime began in between, the one before it
 * counts only if it clearly outlasted the start, and another thread closed it. */
struct file *coverage_file(const struct event *event, int64_t fd, int64_t start_ns) {
  const struct coverage *coverage = event->image->coverage;
  const struct ctfread_item *item = event->item;
  const struct lifetime *last = latest(coverage, fd, item, event->time_ns);
  if (!last || ctfread_time_at(item, last->until) < start_ns)
    return NULL;
  if (ctfread_time_at(item, last->since) <= start_ns)
    return last->file;
  const struct lifetime *first = latest(coverage, fd, item, start_ns);
  int64_t until_ns = first ? ctfread_time_at(item, first->until) : INT64_MIN;
  if (!first || until_ns < start_ns || first->closed_by == ctfread_tid(item))
    return last->file;
  bool outlasted = ((uint64_t)until_ns - (uint64_t)start_ns) > duration_of(event) / 1000;
  return outlasted && first->until <= last->since ? first->file : NULL;
}

/* Other threads may have had the number many times before the close was stamped. */
struct file *coverage_closed_file(const struct event *event, int64_t fd, int64_t tid) {
  const struct coverage *coverage = event->image->coverage;
  const struct lifetime *at = latest(coverage, fd, event->item, event->time_ns);
  enum { MOST_LOOKS = 1 << 14 };
  for (int i = 0; at && at->fd == fd && i < MOST_LOOKS; i++) {
    if (at->closed_by == tid && at->until <= event->item->cycles)
      return ctfread_time_at(event->item, at->until) >= event->stream->file_call_ns ? at->file
                                                                                    : NULL;
    at = at > coverage->lifetimes ? at - 1 : NULL;
  }
  return NULL;
}

/* From `time_ns` on the events are whole, so they can carry on from what the table has. */
static void recall_descriptors(const struct image *image, const struct ctfread_item *item,
                               int64_t time_ns) {
  const struct coverage *coverage = image->coverage;
  struct descriptors *table = &image->process->descriptors;
  table->is_unknown = false;
  for (size_t i = 0; i < coverage->lifetime_count;) {
    int64_t fd = coverage->lifetimes[i].fd;
    const struct lifetime *held = latest(coverage, fd, item, time_ns);
    bool is_open = held && ctfread_time_at(item, held->until) >= time_ns;
    int64_t named_ns = is_open ? ctfread_time_at(item, held->since) : 0;
    if (is_open && (fd == FD_UNTRACKED_FILES || fd == FD_UNTRACKED_DIRECTORY))
      descriptors_untrack(table, fd == FD_UNTRACKED_FILES ? CLONE_FILES : CLONE_FS);
    else if (is_open && fd == AT_FDCWD)
      descriptors_set_cwd(table, dict_key(held->file), named_ns);
    else if (is_open)
      descriptor_recall(table, fd, held->file, named_ns);
    if (is_open && !held->is_inherited &&
        (!image->forked || ctfread_time_at(item, held->since) > image->process->start_ns))
      descriptor_set_opened_by(table, fd, NULL);
    i = latest(coverage, fd, item, INT64_MAX) + 1 - coverage->lifetimes;
  }
}

/* Gaps */

static void enter_gap(struct analysis *analysis, struct image *image, struct gap gap) {
  struct coverage *coverage = image->coverage;
  if (gap.lacks & LACKS_SINCE_COPY)
    left_open_take(analysis, image->process);
  if (gap.lacks & (LACKS_DESCRIPTORS | LACKS_TRANSFERS))
    image->exchanges_from_ns = later_of(image->exchanges_from_ns, gap.end_ns);
  if (gap.lacks & LACKS_TRANSFERS && gap.lacks & LACKS_WAITS)
    image->picked_until_ns = later_of(image->picked_until_ns, gap.end_ns);
  if (gap.lacks & LACKS_DESCRIPTORS) {
    descriptors_forget(&image->process->descriptors);
    coverage->descriptors_from_ns = later_of(coverage->descriptors_from_ns, gap.end_ns);
  }
  if (gap.lacks & LACKS_FREES) {
    memory_let_go(analysis, image, false);
    coverage->frees_from_ns = later_of(coverage->frees_from_ns, gap.end_ns);
  }
  if (gap.lacks & LACKS_MAPPINGS) {
    mappings_let_go(analysis, image, false);
    coverage->mappings_from_ns = later_of(coverage->mappings_from_ns, gap.end_ns);
  }
  if (gap.lacks & LACKS_SCOPES)
    image->scopes_from_ns = later_of(image->scopes_from_ns, gap.end_ns);
  image->lacks_heap |= !!(gap.lacks & LACKS_HEAP);
}

/* An image starts with what its parent or the image before it had, as far as that is known. */
static void begin_image(struct analysis *analysis, struct image *image,
                        const struct ctfread_item *item, int64_t now_ns) {
  struct process *process = image->process;
  image->coverage = coverage_of(analysis, image->trace);
  image->scopes_from_ns = image->exchanges_from_ns = image->picked_until_ns = INT64_MIN;
  image->heap_distance = image->coverage->heap_distance;
  const struct gap *first =
      process->parent_pid < 0
          ? NULL
          : map_pointer(&analysis->first_gaps, (uint64_t)process->parent_pid + 1);
  const struct gap *own =
      process->pid < 0 ? NULL : map_pointer(&analysis->first_gaps, (uint64_t)process->pid + 1);
  bool is_doubtful = (first && first->begin_ns < now_ns) || (own && own->begin_ns < now_ns);
  const char *cwd = process->descriptors.cwd;
  int64_t cwd_ns = process->descriptors.cwd_ns;
  if (!image->forked || is_doubtful || !cwd) {
    cwd = lasting_text(analysis, ctfread_trace_env(image->trace, ENV_CWD));
    cwd_ns = now_ns;
  }
  if (is_doubtful)
    descriptors_forget(&process->descriptors);
  descriptors_renew(&process->descriptors, !image->forked, now_ns);
  descriptors_set_cwd(&process->descriptors, cwd, cwd_ns);
  if (is_doubtful && image->forked)
    recall_descriptors(image, item, now_ns - 1);
}

static void lower(int64_t *due_ns, int64_t time_ns, int64_t now_ns) {
  *due_ns = time_ns > now_ns && time_ns < *due_ns ? time_ns : *due_ns;
}

void coverage_advance(struct analysis *analysis, struct image *image,
                      const struct ctfread_item *item, int64_t now_ns) {
  if (!image->coverage)
    begin_image(analysis, image, item, now_ns);
  struct coverage *coverage = image->coverage;
  struct descriptors *table = &image->process->descriptors;
  for (; coverage->next_gap < coverage->gap_count &&
         coverage->gaps[coverage->next_gap].begin_ns < now_ns;
       coverage->next_gap++) {
    struct gap gap = coverage->gaps[coverage->next_gap];
    /* What a range leaves live is not changed by a gap after it. */
    if (gap.begin_ns >= analysis->options.end_ns)
      gap.lacks &= ~(LACKS_HEAP | LACKS_MAPPINGS);
    enter_gap(analysis, image, gap);
  }
  if (table->is_unknown && coverage->descriptors_from_ns <= now_ns)
    recall_descriptors(image, item, coverage->descriptors_from_ns);
  image->lacks_frees = coverage->frees_from_ns > now_ns;
  image->lacks_mappings = coverage->mappings_from_ns > now_ns;

  int64_t *due_ns = &image->coverage_due_ns;
  *due_ns = INT64_MAX;
  if (coverage->next_gap < coverage->gap_count &&
      coverage->gaps[coverage->next_gap].begin_ns < INT64_MAX)
    *due_ns = coverage->gaps[coverage->next_gap].begin_ns + 1;
  lower(due_ns, coverage->descriptors_from_ns, now_ns);
  lower(due_ns, coverage->frees_from_ns, now_ns);
  lower(due_ns, coverage->mappings_from_ns, now_ns);
}

void coverage_take(struct analysis *analysis, const struct ctfread_item *item,
                   struct stream *stream) {
  bool is_packet = item->kind == CTFREAD_PACKET;
  if (!is_packet || follows_gap(item, stream->has_packets, &stream->packet_number)) {
    stream->scopes_from_ns =
        later_of(stream->scopes_from_ns, is_packet                      ? item->time_ns
                                         : item->kind == CTFREAD_DAMAGE ? stream->packet_end_ns
                                                                        : item->end_ns);
    stream->last_allocated = 0;
  }
  if (is_packet) {
    stream->has_packets = true;
    stream->packet_end_ns = item->end_ns;
  }
  /* The survey reads no events, so it has not met what is wrong among them. */
  struct image *image = stream->image;
  if (item->kind == CTFREAD_DAMAGE && image && image->process->image == image) {
    enter_gap(analysis, image, (struct gap){INT64_MIN, stream->packet_end_ns, LACKS_CALLS});
    image->coverage_due_ns = INT64_MIN;
  }
}

bool coverage_shows_leaks(const struct analysis *analysis, const struct image *image,
                          enum holding_kind kind) {
  const struct coverage *coverage = image->coverage;
  for (size_t i = coverage ? coverage->next_gap : 0; coverage && i < coverage->gap_count; i++)
    if (coverage->gaps[i].lacks & (kind == HOLDING_MAPPING ? LACKS_MAPPINGS : LACKS_FREES) &&
        coverage->gaps[i].begin_ns < analysis->options.end_ns)
      return false;
  return !coverage || !coverage->listing.gives_leaks[kind];
}

bool coverage_shows_closes(const struct analysis *analysis, const struct image *image) {
  const struct coverage *coverage = image->coverage;
  for (size_t i = coverage ? coverage->next_gap : 0; coverage && i < coverage->gap_count; i++) {
    const struct gap *gap = &coverage->gaps[i];
    if (gap->lacks & LACKS_SINCE_COPY || gap->begin_ns >= analysis->options.end_ns)
      break;
    if (gap->lacks & LACKS_DESCRIPTORS)
      return false;
  }
  return true;
}

/* The end */

static void sum_up_image(struct analysis *analysis, const struct coverage *coverage) {
  struct image *image = known_image(analysis, coverage->trace);
  struct covered *covered = &analysis->covered;
  if (image ? !image->selected : !!analysis->options.processes)
    return;
  bool lacks_heap = image && (image->lacks_heap || image->lost_frees);
  bool lacks_frees = image && image->lost_frees, lacks_unmaps = false;
  for (size_t i = 0; i < coverage->gap_count; i++) {
    struct gap gap = coverage->gaps[i];
    if (gap.begin_ns >= analysis->options.end_ns)
      break;
    lacks_heap |= !!(gap.lacks & LACKS_HEAP);
    covered->lacks_mapped_peak |= !!(gap.lacks & LACKS_MAPPINGS);
    if (gap.end_ns < analysis->options.begin_ns)
      continue;
    lacks_frees |= !!(gap.lacks & LACKS_HEAP);
    lacks_unmaps |= !!(gap.lacks & LACKS_MAPPINGS);
    if (gap.lacks & LACKS_EVENTS) {
      covered->lacks_events = true;
      covered->whole_since_ns = later_of(covered->whole_since_ns, gap.end_ns);
    }
  }
  const struct last_listing *listing = &coverage->listing;
  covered->lacks_frees |= lacks_frees;
  covered->lacks_leaks |=
      listing->gives_leaks[HOLDING_SAMPLE] ? listing->lost[HOLDING_SAMPLE] != 0 : lacks_frees;
  covered->lacks_mapped_leaks |=
      listing->gives_leaks[HOLDING_MAPPING] ? listing->lost[HOLDING_MAPPING] != 0 : lacks_unmaps;
  analysis->memory.holdings_lost += listing->lost[HOLDING_SAMPLE];
  analysis->mapped.holdings_lost += listing->lost[HOLDING_MAPPING];
  if (coverage->heap_distance)
    analysis->memory.distance = coverage->heap_distance;
  covered->lacks_peak |= lacks_heap;
  if (image)
    image->process->lacks_peak |= lacks_heap;
}

static void find_snapshot_causes(struct analysis *analysis) {
  struct covered *covered = &analysis->covered;
  int64_t newest = 0;
  for (size_t i = 0; i < ctfread_trace_count(analysis->reader); i++) {
    const struct ctfread_trace *trace = ctfread_trace_at(analysis->reader, i);
    const struct ctfread_value *number = ctfread_trace_env(trace, ENV_SNAPSHOT);
    if (!is_integer(number) || ctfread_trace_flags(trace) & CTFREAD_PART)
      continue;
    covered->snapshots++;
    if (number->i >= newest) {
      newest = number->i;
      covered->snapshot_cause =
          lasting_text(analysis, ctfread_trace_env(trace, ENV_SNAPSHOT_CAUSE));
    }
  }
}

void coverage_finish(struct analysis *analysis) {
  struct covered *covered = &analysis->covered;
  covered->whole_since_ns = analysis->begin_ns;
  DICT_EACH(const struct coverage, coverage, analysis->coverages)
    sum_up_image(analysis, coverage);
  if (analysis->damaged || analysis->options.filtered ||
      (covered->lacks_processes && !analysis->options.processes))
    covered->lacks_peak = covered->lacks_leaks = covered->lacks_frees = covered->lacks_mapped_peak =
        covered->lacks_mapped_leaks = true;
  if (analysis->memory.samples_lost)
    covered->lacks_peak = covered->lacks_leaks = true;
  if (analysis->damaged || analysis->options.filtered)
    covered->whole_since_ns = INT64_MAX;
  find_snapshot_causes(analysis);
}

void coverage_free(struct analysis *analysis) {
  DICT_EACH(struct coverage, coverage, analysis->coverages) {
    free(coverage->gaps);
    free(coverage->lifetimes);
  }
  dict_free(&analysis->coverages);
  map_free(&analysis->first_gaps);
}
