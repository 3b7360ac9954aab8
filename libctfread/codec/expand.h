/* Decompresses one packet's events into a buffer of a known size. */
#pragma once

#include "libctfread/codec/scheme.h"

enum expand_result { EXPAND_DONE, EXPAND_FULL, EXPAND_CORRUPT };

struct expansion {
  const uint8_t *in;
  uint8_t *out;
  uint32_t in_size, capacity;
  size_t out_size;
};

/* `*cache` keeps what is costly to set up for each packet. It starts as NULL. */
enum expand_result expand(enum compression scheme, struct expansion *job, void **cache);
void expand_free(void *cache);
