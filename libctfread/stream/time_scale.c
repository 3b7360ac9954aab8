/* Lays the pieces of line that turn cycles into nanoseconds. */
#include "libctfread/stream/time_scale.h"

#include <stdio.h>
#include <stdlib.h>

static bool add_anchor(struct correction *correction, struct anchor anchor) {
  size_t count = correction->count;
  const struct anchor *last = count ? &correction->anchors[count - 1] : NULL;
  if (last && (anchor.cycles <= last->cycles || anchor.ns <= last->ns))
    return true;
  if (!(count & (count - 1))) {
    struct anchor *more = reallocarray(correction->anchors, 2 * count + 1, sizeof anchor);
    if (!more)
      return false;
    correction->anchors = more;
  }
  correction->anchors[correction->count++] = anchor;
  return true;
}

void correction_load(struct correction *correction) {
  FILE *file = fopen(correction->path, "re");
  if (!file)
    return;
  correction->count = 0;
  char line[80];
  while (fgets(line, sizeof line, file)) {
    char *second, *end;
    struct anchor anchor = {.cycles = strtoull(line, &second, 10)};
    anchor.ns = strtoll(second, &end, 10);
    bool whole = end > second && (*end == '\n' || *end == '\r'); /* The last may be cut off. */
    if (whole && !add_anchor(correction, anchor))
      break;
  }
  fclose(file);
}

static void set_slope(struct time_scale *line, uint64_t ns, uint64_t cycles) {
  line->whole = ns / cycles;
  line->fraction = 0;
  uint64_t rest = ns % cycles;
  for (int bit = 0; bit < 64; bit++) {
    bool fits = rest >= cycles - rest;
    rest = fits ? rest - (cycles - rest) : 2 * rest;
    line->fraction = line->fraction << 1 | fits;
  }
  line->fraction += rest != 0;
}

/* The nanoseconds in some cycles at the clock's own frequency, which `line` has as its slope. */
static uint64_t nominal_ns(const struct time_scale *line, uint64_t cycles) {
  uint64_t frequency = line->clock->frequency, rest = cycles % frequency;
  return cycles / frequency * NS_PER_SECOND + rest * line->whole +
         multiply_high(rest, line->fraction);
}

/* Each piece starts on a whole second, and is short enough for the slope to be exact. */
static void move_uncorrected(struct time_scale *line, uint64_t cycles) {
  const struct clock_class *clock = line->clock;
  uint64_t offset = (uint64_t)clock->offset_cycles;
  line->from = cycles - cycles % clock->frequency;
  line->span = line->fraction ? clock->frequency : UINT64_MAX - line->from;
  line->base_ns =
      (uint64_t)clock->offset_seconds * NS_PER_SECOND + nominal_ns(line, line->from) +
      (clock->offset_cycles < 0 ? -nominal_ns(line, -offset) : nominal_ns(line, offset));
}

static void move_corrected(struct time_scale *line, uint64_t cycles) {
  const struct anchor *anchors = line->correction->anchors;
  size_t after = 0, count = line->correction->count;
  for (size_t high = count; after < high;) {
    size_t middle = after + (high - after) / 2;
    if (anchors[middle].cycles <= cycles)
      after = middle + 1;
    else
      high = middle;
  }
  if (after == 0) {
    line->from = 0;
    line->span = anchors[0].cycles;
    line->base_ns = (uint64_t)anchors[0].ns - nominal_ns(line, line->span);
    return;
  }
  line->from = anchors[after - 1].cycles;
  line->base_ns = (uint64_t)anchors[after - 1].ns;
  line->span = (after < count ? anchors[after].cycles : UINT64_MAX) - line->from;
  if (after < count)
    set_slope(line, (uint64_t)anchors[after].ns - line->base_ns, line->span);
}

void time_scale_move(struct time_scale *line, uint64_t cycles) {
  if (cycles > line->most) {
    line->from = cycles;
    line->span = line->whole = line->fraction = 0;
    line->base_ns = INT64_MAX;
    return;
  }
  set_slope(line, NS_PER_SECOND, line->clock->frequency);
  if (line->correction && line->correction->count)
    move_corrected(line, cycles);
  else
    move_uncorrected(line, cycles);
  if (line->span > line->most - line->from)
    line->span = line->most - line->from;
}

/* A long double may be no wider than a double, so the limits keep a second's distance. */
#define MOST_SECONDS (INT64_MAX / NS_PER_SECOND - 1)

static long double offset_seconds(const struct clock_class *clock) {
  return clock->offset_seconds + (long double)clock->offset_cycles / clock->frequency;
}

bool has_usable_offset(const struct clock_class *clock) {
  return offset_seconds(clock) >= -MOST_SECONDS && offset_seconds(clock) <= MOST_SECONDS;
}

void time_scale_start(struct time_scale *line, const struct clock_class *clock,
                      const struct correction *correction) {
  *line = (struct time_scale){.clock = clock, .correction = correction};
  if (!clock)
    return;
  long double most = (MOST_SECONDS - offset_seconds(clock)) * clock->frequency;
  if (correction && correction->count) {
    struct anchor last = correction->anchors[correction->count - 1];
    most = last.cycles + (MOST_SECONDS - (long double)last.ns / NS_PER_SECOND) * clock->frequency;
  }
  line->most = most >= 0x1p64L ? UINT64_MAX : most > 0 ? (uint64_t)most : 0;
}
