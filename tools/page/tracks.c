/* The page's processes and threads, and the gaps in their events. Times count from the window's
 * beginning, here and in all other parts. */
#include "tools/analysis/gap.h"
#include "tools/page/parts.h"
#include "tools/util/order.h"

enum { GAPS_MAX = 10000 };

static void put_time(struct json *json, const char *key, const struct analysis *analysis,
                     int64_t time_ns) {
  json_unsigned(json, key, time_between(analysis->begin_ns, earlier_of(time_ns, analysis->end_ns)));
}

static void put_process(struct page *page, const struct analysis *analysis,
                        const struct process *process) {
  struct json *json = &page->json;
  json_object(json, NULL);
  json_signed(json, "pid", process->pid);
  json_signed(json, "parentPid", process->parent_pid);
  put_time(json, "start", analysis, process->start_ns);
  put_time(json, "end", analysis, process->end_ns);
  put_text(page, "name", process->name);
  put_text(page, "command", process_command(process));
  json_end_object(json);
}

static void put_track(struct page *page, const struct owners *owners, const struct track *track) {
  const struct analysis *analysis = owners->timeline->analysis;
  const struct process *process = track->thread->process;
  struct json *json = &page->json;
  bool is_main = track->thread->tid == process->pid;
  json_object(json, NULL);
  json_unsigned(json, "process", owners->processes[process->index] - 1);
  json_signed(json, "tid", track->thread->tid);
  put_time(json, "start", analysis,
           is_main ? earlier_of(process->start_ns, track->first_ns) : track->first_ns);
  put_time(json, "end", analysis,
           is_main ? later_of(process->end_ns, track->last_ns) : track->last_ns);
  json_unsigned(json, "events", track->steps);
  put_text(page, "name", track->thread->name);
  json_unsigned(json, "firstSlot", track->first_slot);
  /* One letter a slot: the bits in its number of events, from `a`; a capital if it has a sample. */
  char letters[TIMELINE_SLOTS + 1] = "";
  for (size_t i = 0; i < track->slot_count; i++) {
    struct activity activity = track->activity[i];
    int bits = activity.steps ? 32 - __builtin_clz(activity.steps) : 0;
    letters[i] = (char)((activity.has_sample ? 'A' : 'a') + (bits < 25 ? bits : 25));
  }
  json_text(json, "activity", letters);
  json_end_object(json);
}

/* Whether events were lost in it, and not only left out by rules. */
static bool is_loss(const struct analysis *analysis, const struct gap *gap) {
  return gap->lacks == LACKS_CALLS && gap->end_ns > analysis->begin_ns &&
         gap->begin_ns < analysis->end_ns;
}

static void put_gap(struct json *json, const struct analysis *analysis, int64_t owner,
                    const struct gap *gap) {
  json_array(json, NULL);
  json_signed(json, NULL, owner);
  put_time(json, NULL, analysis, gap->begin_ns);
  put_time(json, NULL, analysis, gap->end_ns);
  json_end_array(json);
}

/* If they are too many, the last stands for all the rest. */
static void put_gaps(struct page *page, const struct owners *owners) {
  const struct analysis *analysis = owners->timeline->analysis;
  struct json *json = &page->json;
  struct gap rest = {INT64_MAX, .end_ns = INT64_MIN};
  size_t count = 0;
  json_array(json, "gaps");
  DICT_EACH(const struct coverage, coverage, analysis->coverages) {
    size_t index = ctfread_trace_process(coverage->trace);
    const struct image *image = index < analysis->image_count ? analysis->images[index] : NULL;
    if (image ? !image->selected : !!analysis->options.processes)
      continue;
    for (size_t i = 0; i < coverage->gap_count; i++) {
      const struct gap *gap = &coverage->gaps[i];
      if (is_loss(analysis, gap) && count++ < GAPS_MAX) {
        put_gap(json, analysis, image ? process_owner(owners, image->process) : OWNER_LEFT_OUT,
                gap);
      } else if (is_loss(analysis, gap)) {
        rest.begin_ns = earlier_of(rest.begin_ns, gap->begin_ns);
        rest.end_ns = later_of(rest.end_ns, gap->end_ns);
      }
    }
  }
  if (count > GAPS_MAX)
    put_gap(json, analysis, OWNER_ANYONE, &rest);
  end_list(page);
}

void put_tracks(struct page *page, const struct owners *owners) {
  const struct timeline *timeline = owners->timeline;
  page_begin_part(page);
  json_unsigned(&page->json, "slots", TIMELINE_SLOTS);
  json_array(&page->json, "processes");
  DICT_EACH(const struct process, process, timeline->analysis->processes)
    if (owners->processes[process->index])
      put_process(page, timeline->analysis, process);
  end_list(page);
  json_unsigned(&page->json, "tracksSeen", timeline->tracks.count);
  json_array(&page->json, "tracks");
  DICT_EACH(const struct track, track, timeline->tracks)
    if (owners->tracks[dict_index(track)])
      put_track(page, owners, track);
  end_list(page);
  put_gaps(page, owners);
}
