/* From a clock's cycles to nanoseconds, with no division for each event. */
#pragma once

#include "libctfread/model/model.h"

enum { NS_PER_SECOND = 1000000000 };

/* Readings of the counter and the wall clock, which a long recording leaves beside its traces. */
struct correction {
  const char *path;
  struct anchor {
    uint64_t cycles;
    int64_t ns;
  } * anchors;
  size_t count;
};

/* Reads the file again. An absent one gives no anchors. */
void correction_load(struct correction *correction);

/* The straight line that holds for the cycles from `from` on, for `span` of them. */
struct time_scale {
  uint64_t from, span;
  uint64_t most;            /* Later cycles have no time that fits, and give INT64_MAX. */
  uint64_t base_ns;         /* At `from`. Unsigned, as it may be negative and is added to. */
  uint64_t whole, fraction; /* Nanoseconds a cycle; the fraction is of 2^64, rounded up. */
  const struct clock_class *clock;
  const struct correction *correction;
};

/* Whether the clock's origin is a time that fits 64 bits of nanoseconds. */
bool has_usable_offset(const struct clock_class *clock);

void time_scale_start(struct time_scale *line, const struct clock_class *clock,
                      const struct correction *correction);
void time_scale_move(struct time_scale *line, uint64_t cycles);

static inline uint64_t multiply_high(uint64_t a, uint64_t b) {
#ifdef __SIZEOF_INT128__
  return (unsigned __int128)a * b >> 64;
#else
  uint64_t middle = (a >> 32) * (uint32_t)b + ((uint64_t)(uint32_t)a * (uint32_t)b >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) +
         (((uint32_t)middle + (uint32_t)a * (b >> 32)) >> 32);
#endif
}

static inline bool time_scale_holds(const struct time_scale *line, uint64_t cycles) {
  return cycles - line->from < line->span;
}

/* For cycles that the line holds. */
static inline int64_t time_scale_along(const struct time_scale *line, uint64_t cycles) {
  cycles -= line->from;
  return (int64_t)(line->base_ns + cycles * line->whole + multiply_high(cycles, line->fraction));
}

static inline int64_t time_scale_ns(struct time_scale *line, uint64_t cycles) {
  if (__builtin_expect(!time_scale_holds(line, cycles), 0))
    time_scale_move(line, cycles);
  return time_scale_along(line, cycles);
}
