/* The owner's side of the buffer file's holdings: the live samples of the heap, and in flight mode
 * the anonymous mappings. They outlast the rings. A forked child starts with none, as what it
 * inherits counts for its parent. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <ctftrace/inline.h>

enum { SAMPLE_BUCKET_BITS = 16 };

/* What the wrappers read at each call. */
struct heap_mode {
  uint32_t has_samples[(1 << SAMPLE_BUCKET_BITS) / 32]; /* A bit for each bucket. */
  bool is_whole; /* Each block has its events. False before a recording has said so. */
};
CTFTRACE_API extern struct heap_mode ctftrace_hook_heap;

CTFTRACE_INLINE_ uint32_t sample_bucket(const void *block) {
  return (uintptr_t)block * (uintptr_t)0x9e3779b97f4a7c15 >>
         (8 * sizeof block - SAMPLE_BUCKET_BITS);
}

CTFTRACE_INLINE_ bool may_be_sample(const void *block) {
  uint32_t bucket = sample_bucket(block);
  return __atomic_load_n(&ctftrace_hook_heap.has_samples[bucket / 32], __ATOMIC_RELAXED) >>
             bucket % 32 &
         1;
}

/* These two return the sample's id; or 0 if there is no room, or no such sample. */
uint64_t sample_add(const void *block, size_t size, uint32_t stack);
uint64_t sample_find(const void *block);
/* False if it is gone already. */
bool sample_remove(const void *block, uint64_t id);

/* Where a mapping comes from. */
struct mapping_origin {
  uint64_t since; /* 0 if it is none of the holdings. */
  uint32_t stack;
  uint64_t last_id; /* Of all holdings, when this was asked for. */
};

struct mapping_origin mapping_origin_at(uint64_t address);
/* Takes the addresses out of those mappings that are no newer than `last_id`. */
void mappings_cut(uint64_t start, uint64_t end, uint64_t last_id);
/* It replaces whatever lay there. */
void mapping_add(uint64_t start, uint64_t end, struct mapping_origin origin);

/* Once a buffer has begun, and when it is left. */
void holdings_begin(void);
void holdings_leave(void);
