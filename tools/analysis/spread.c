/* Keeps every value until there are too many, then counts them in buckets of logarithmic width. */
#include "tools/analysis/spread.h"

#include <stdlib.h>

#include "tools/util/message.h"

/* Each power of two has 2^FINE buckets. */
enum { FINE = 8, BUCKETS = (64 - FINE + 1) << FINE };

static size_t bucket_of(uint64_t value) {
  unsigned shift = value >> FINE ? 63 - __builtin_clzll(value) - FINE : 0;
  return ((size_t)shift << FINE) + (value >> shift);
}

static uint64_t middle_of(size_t bucket) {
  unsigned shift = bucket >> FINE ? (bucket >> FINE) - 1 : 0;
  return ((bucket - ((uint64_t)shift << FINE)) << shift) + ((1ULL << shift) >> 1);
}

static void switch_to_buckets(struct spread *spread) {
  uint64_t *buckets = must_have(calloc(BUCKETS, sizeof *buckets));
  for (size_t i = 0; i < spread->count; i++)
    buckets[bucket_of(spread->words[i])]++;
  free(spread->words);
  spread->words = buckets;
}

void spread_add(struct spread *spread, uint64_t value) {
  uint64_t count = spread->count;
  if (count < SPREAD_EXACT) {
    if (!(count & (count - 1)))
      spread->words = must_have(reallocarray(spread->words, count ? 2 * count : 1, sizeof value));
    spread->words[count] = value;
  } else {
    if (count == SPREAD_EXACT)
      switch_to_buckets(spread);
    spread->words[bucket_of(value)]++;
  }
  if (!count || value < spread->min)
    spread->min = value;
  if (value > spread->max)
    spread->max = value;
  spread->count++;
}

static int compare_words(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

uint64_t spread_percentile(struct spread *spread, unsigned percent) {
  uint64_t rank = (spread->count * percent + 99) / 100;
  if (!rank)
    return spread->min;
  if (spread_is_exact(spread)) {
    qsort(spread->words, spread->count, sizeof *spread->words, compare_words);
    return spread->words[rank - 1];
  }
  size_t bucket = 0;
  for (uint64_t seen = spread->words[0]; seen < rank;)
    seen += spread->words[++bucket];
  uint64_t value = middle_of(bucket);
  return value < spread->min ? spread->min : value > spread->max ? spread->max : value;
}

void spread_free(struct spread *spread) {
  free(spread->words);
}
