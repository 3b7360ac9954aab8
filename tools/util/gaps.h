/* Sums up what a trace lacks besides what it counts as lost. */
#pragma once

#include "ctfread.h"
#include "tools/util/dict.h"

/* All zeros is a start. */
struct gaps {
  uint64_t late_rings, late_streams; /* Whose first events are gone; the two overlap. */
  uint64_t absent_events;            /* From between others of their ring. */
  struct dict begun;                 /* The streams that have been met. */
};

/* Starts with what merged traces say of their input. */
void gaps_start(struct gaps *gaps, const struct ctfread *reader);
/* Takes CTFREAD_PACKET and CTFREAD_GAP items, in the order of time. */
void gaps_take(struct gaps *gaps, const struct ctfread_item *item);

/* Whether events of this name only tell what a trace lacks, or make up for it, as for a call that
 * has not returned. */
bool tells_of_gaps(const char *event_name);

/* How many traces have a flag, not counting their parts. */
size_t traces_with(const struct ctfread *reader, enum ctfread_trace_flag flag);

static inline uint64_t wrapped_streams(const struct gaps *gaps) {
  return gaps->late_rings > gaps->late_streams ? gaps->late_rings : gaps->late_streams;
}

static inline void gaps_free(struct gaps *gaps) {
  dict_free(&gaps->begun);
}
