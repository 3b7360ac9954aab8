/* The two halves of a sampled heap: how the tracer picks blocks, and what each then stands for.
 *
 * Points lie at random among the bytes that a thread allocates, `distance` apart on average, and a
 * block that holds one is a sample. Each block counts as one byte longer, so that empty ones have a
 * chance too. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { HEAP_DISTANCE_MOST = 1 << 27 }; /* So that a countdown fits in 32 bits. */

/* The bytes before the next point: exponentially distributed. In integers, which leave the host's
 * floating-point flags alone. `*random` may start as any number. */
static inline size_t heap_draw_countdown(uint64_t *random, uint32_t distance) {
  enum { BITS = 24 };
  const uint64_t ln2 = 2977044472; /* Times 2^32. */
  uint64_t bits = *random += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  uint32_t uniform = (uint32_t)(bits >> 32) | 1;
  int zeros = __builtin_clz(uniform);
  /* Each squaring of a number from 1 to 2 gives one more bit of its logarithm. */
  uint64_t mantissa = uniform << zeros, minus_log2 = (uint64_t)(zeros + 1) << BITS;
  for (int bit = BITS - 1; bit >= 0; bit--) {
    mantissa = mantissa * mantissa >> 31;
    minus_log2 -= mantissa >> 32 << bit;
    mantissa >>= mantissa >> 32;
  }
  return (minus_log2 * ln2 >> 32) * distance >> BITS;
}

/* Counts a block down. False if it is a sample, and then the countdown is to be drawn anew. */
static inline __attribute__((always_inline)) bool heap_passes(size_t *countdown, size_t size) {
  size_t left = *countdown;
  if (__builtin_expect(size >= left, 0))
    return false;
  *countdown = left - size - 1;
  return true;
}

/* How many blocks a sample of that size stands for: one over its chance. */
static inline double heap_sample_weight(uint64_t size, uint32_t distance) {
  return -1 / expm1(-((double)size + 1) / distance);
}
