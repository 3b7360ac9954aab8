/* Keeps every value until there are too many, then counts them in buckets of logarithmic width. */
#include "tools/analysis/histogram.h"

#include <stdlib.h>

#include "tools/util/message.h"
#include "tools/util/order.h"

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

static void switch_to_buckets(struct histogram *histogram) {
  uint64_t *buckets = must_have(calloc(BUCKETS, sizeof *buckets));
  for (size_t i = 0; i < histogram->count; i++)
    buckets[bucket_of(histogram->words[i])]++;
  free(histogram->words);
  histogram->words = buckets;
}

void histogram_add(struct histogram *histogram, uint64_t value) {
  uint64_t count = histogram->count;
  if (count < HISTOGRAM_EXACT) {
    if (!(count & (count - 1)))
      histogram->words =
          must_have(reallocarray(histogram->words, count ? 2 * count : 1, sizeof value));
    histogram->words[count] = value;
  } else {
    if (count == HISTOGRAM_EXACT)
      switch_to_buckets(histogram);
    histogram->words[bucket_of(value)]++;
  }
  if (!count || value < histogram->min)
    histogram->min = value;
  if (value > histogram->max)
    histogram->max = value;
  histogram->count++;
}

static int compare_words(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return ORDER(a, b);
}

static bool is_sorted(const struct histogram *histogram) {
  for (size_t i = 1; i < histogram->count; i++)
    if (histogram->words[i - 1] > histogram->words[i])
      return false;
  return true;
}

uint64_t histogram_percentile(struct histogram *histogram, unsigned percent) {
  uint64_t rank = (histogram->count * percent + 99) / 100;
  if (!rank)
    return histogram->min;
  if (histogram_is_exact(histogram)) {
    if (!is_sorted(histogram))
      qsort(histogram->words, histogram->count, sizeof *histogram->words, compare_words);
    return histogram->words[rank - 1];
  }
  size_t bucket = 0;
  for (uint64_t seen = histogram->words[0]; seen < rank;)
    seen += histogram->words[++bucket];
  uint64_t value = middle_of(bucket);
  return value < histogram->min ? histogram->min : value > histogram->max ? histogram->max : value;
}

void histogram_free(struct histogram *histogram) {
  free(histogram->words);
}
