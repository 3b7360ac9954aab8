/* Keeps the threads that are blocked or busiest, their processes, and then others that fit. */
#include "tools/page/owners.h"

#include <math.h>
#include <stdlib.h>

#include "tools/page/writer.h"
#include "tools/util/message.h"

enum { TRACKS_MAX = 1000, PROCESSES_MAX = 2000 };

void owners_choose(struct owners *owners, const struct timeline *timeline) {
  const struct dict *tracks = &timeline->tracks, *processes = &timeline->analysis->processes;
  double *ranks = must_have(calloc(tracks->count + processes->count + 1, sizeof *ranks));
  DICT_EACH(const struct track, track, *tracks)
    ranks[dict_index(track)] = track->is_blocked ? INFINITY : (double)track->steps;
  *owners = (struct owners){timeline, .tracks = number_largest(ranks, tracks->count, TRACKS_MAX)};

  DICT_EACH(const struct process, process, *processes)
    ranks[process->index] = process_counts(timeline->analysis, process);
  DICT_EACH(const struct track, track, *tracks)
    if (owners->tracks[dict_index(track)])
      ranks[track->thread->process->index] = 2;
  owners->processes = number_largest(ranks, processes->count, PROCESSES_MAX);
  free(ranks);
}

void owners_free(struct owners *owners) {
  free(owners->tracks);
  free(owners->processes);
}

int64_t process_owner(const struct owners *owners, const struct process *process) {
  int64_t number = owners->processes[process->index];
  return number ? OWNER_PROCESS - (number - 1) : OWNER_LEFT_OUT;
}

int64_t thread_owner(const struct owners *owners, const struct thread *thread) {
  const struct track *track = timeline_track(owners->timeline, thread);
  int64_t number = track ? owners->tracks[dict_index(track)] : 0;
  return number ? number - 1 : process_owner(owners, thread->process);
}
