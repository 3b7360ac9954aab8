/* The value of --begin or --end, as people type it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

struct moment {
  enum { MOMENT_ABSOLUTE, MOMENT_AFTER_START, MOMENT_BEFORE_END, MOMENT_TIME_OF_DAY } kind;
  int64_t ns;      /* The time, the distance, or the fraction of a second that goes with `clock`. */
  struct tm clock; /* A time of day... */
  bool has_zone;   /* ...which is local unless it has this offset from UTC. */
  int zone_seconds;
};

bool parse_moment(const char *text, struct moment *moment);

/* In nanoseconds since the epoch, for a trace with events from `first_ns` to `last_ns`. Only
 * MOMENT_BEFORE_END needs the latter. */
int64_t moment_ns(const struct moment *moment, int64_t first_ns, int64_t last_ns);
