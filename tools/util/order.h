/* Comparing numbers and times, and searching what is sorted. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* -1, 0 or 1, as qsort() wants it. The arguments are evaluated twice. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* A binary search: how many of `count` items meet `condition`, where all that do come first. The
 * condition is an expression of `index`, which this declares. */
#define PARTITION_POINT(index, count, condition)  \
  ({                                              \
    size_t low_ = 0;                              \
    for (size_t high_ = (count); low_ < high_;) { \
      size_t index = low_ + (high_ - low_) / 2;   \
      if (condition)                              \
        low_ = index + 1;                         \
      else                                        \
        high_ = index;                            \
    }                                             \
    low_;                                         \
  })

static inline int64_t earlier_of(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static inline int64_t later_of(int64_t a, int64_t b) {
  return a > b ? a : b;
}

/* 0 unless the end is the later. */
static inline uint64_t time_between(int64_t start_ns, int64_t end_ns) {
  return end_ns > start_ns ? (uint64_t)end_ns - (uint64_t)start_ns : 0;
}
