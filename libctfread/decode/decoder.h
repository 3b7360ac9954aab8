/* Runs plans over the bytes of a packet. */
#pragma once

#include "libctfread/decode/number.h"
#include "libctfread/decode/plan.h"

enum { DECODE_MAX_MEMORY = 256 << 20 }; /* For the bytes of one event, and for its values. */

enum decode_status {
  DECODE_DONE,
  DECODE_SHORT,   /* It needs bits past `limit`. */
  DECODE_OVERRUN, /* It would need bits past `end`, so more in memory cannot help. */
  DECODE_FAULT,   /* See `fault`. */
};

/* The fields with a role that a plan has met. */
struct roles_seen {
  unsigned roles;
  uint64_t value[ROLE_COUNT];
  uint8_t bits[ROLE_COUNT];
  uint8_t uuid[16];
  uint64_t end[ROLE_COUNT]; /* Where each lies and how, for a repair to write it anew. */
  const struct ctfread_type *type[ROLE_COUNT];
};

/* Positions count bits from the start of the packet, to which alignment refers. */
struct decoder {
  uintptr_t origin; /* Where that start would be; only the bytes from `at` on need be in memory. */
  uint64_t at;
  uint64_t limit; /* The end of what is in memory, and at most `end`. */
  uint64_t end;   /* The end of the packet's content. */
  uint64_t clock;
  struct roles_seen seen;
  struct pool *pool; /* For the elements of arrays and the like. */
  const char *fault;
  struct ctfread_value *frames[FRAME_ELEMENT];
};

static inline const uint8_t *byte_at(const struct decoder *d, uint64_t at) {
  return (const uint8_t *)(d->origin + (uintptr_t)(at / 8));
}

/* Decodes into decoder->frames[frame], which has plan->slots values. */
enum decode_status decode(struct decoder *decoder, const struct plan *plan, unsigned frame);

/* A clock's value once its low bits are replaced: if they are lower now, they have wrapped. */
static inline uint64_t clock_updated(uint64_t clock, uint64_t low, uint64_t mask) {
  return clock + ((low - clock) & mask);
}
