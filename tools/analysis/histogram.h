/* Percentiles of durations in bounded memory: exact for few values, and close for many. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Past this many values, a percentile is within 0.2% of the truth. */
enum { HISTOGRAM_EXACT = 16384 };

/* All zeros is an empty histogram. */
struct histogram {
  uint64_t count, min, max;
  uint64_t *words; /* The values themselves, or else a count for each bucket. */
};

void histogram_add(struct histogram *histogram, uint64_t value);

/* The smallest value that at least `percent` of all values do not exceed; 0 if there are none. */
uint64_t histogram_percentile(struct histogram *histogram, unsigned percent);

static inline bool histogram_is_exact(const struct histogram *histogram) {
  return histogram->count <= HISTOGRAM_EXACT;
}

void histogram_free(struct histogram *histogram);
