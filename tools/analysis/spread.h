/* Percentiles of durations in bounded memory: exact for few values, and close for many. */
#ifndef TOOLS_REPORT_STORE_SPREAD_H
#define TOOLS_REPORT_STORE_SPREAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Past this many values, a percentile is within 0.2% of the truth. */
enum { SPREAD_EXACT = 16384 };

/* All zeros is an empty spread. */
struct spread {
  uint64_t count, min, max;
  uint64_t *words; /* The values themselves, or else a count for each bucket. */
};

void spread_add(struct spread *spread, uint64_t value);

/* The smallest value that at least `percent` of all values do not exceed; 0 if there are none. */
uint64_t spread_percentile(struct spread *spread, unsigned percent);

static inline bool spread_is_exact(const struct spread *spread) {
  return spread->count <= SPREAD_EXACT;
}

void spread_free(struct spread *spread);

#endif
