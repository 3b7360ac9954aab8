/* Evaluates the conditions of rules on an event's serialized payload.
 *
 * Rules can change at any moment, from another process, and are read in signal handlers. So each
 * thread evaluates a parsed copy of its own, and renews it when the generation has moved. Nothing
 * is freed under a reader, and no writer ever waits for one. */
#ifndef LIBCTFTRACE_RUNTIME_CONDITIONS_H
#define LIBCTFTRACE_RUNTIME_CONDITIONS_H

#include <string.h>

#include "libctftrace/base/rules.h"
#include "libctftrace/ring/layout.h"

/* One integer test that every accepted event passes, so that most others cost a few loads. */
struct sieve {
  uint32_t sequence; /* Odd while it changes. */
  uint32_t place;    /* offset << 8 | signed << 7 | size; 0 where there is no test. */
  uint64_t low, span;
};

/* For one thread at a time. NULL rules clear it. */
void sieve_set(struct sieve *sieve, const struct rules *rules, struct rule_choice choice,
               const char *description);

static inline uint64_t load_integer(const unsigned char *at, unsigned size, bool is_signed) {
  union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
  } value;
  switch (size) {
  case 1:
    return is_signed ? (uint64_t)(int8_t)*at : *at;
  case 2:
    memcpy(&value, at, 2);
    return is_signed ? (uint64_t)(int16_t)value.u16 : value.u16;
  case 4:
    memcpy(&value, at, 4);
    return is_signed ? (uint64_t)(int32_t)value.u32 : value.u32;
  default:
    memcpy(&value, at, 8);
    return value.u64;
  }
}

static inline bool sieve_rejects(const struct sieve *sieve, const unsigned char *payload) {
  uint32_t sequence = LOAD_ACQUIRE(sieve->sequence), place = LOAD(sieve->place);
  if (!place)
    return false;
  uint64_t value = load_integer(payload + (place >> 8), place & 15, place & 128);
  bool outside = value - LOAD(sieve->low) > LOAD(sieve->span);
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  return outside && (sequence & ~1U) == LOAD(sieve->sequence);
}

struct event_class;
struct conditions;

struct event_values {
  const struct event_class *class;
  const unsigned char *payload;
  size_t size;
  uint32_t missing;
};

enum verdict { VERDICT_REJECT, VERDICT_WRITE, VERDICT_TRIGGER };

/* `*conditions` is the caller's own, and starts as NULL. */
enum verdict conditions_judge(struct conditions **conditions, const struct event_values *event);
struct conditions *conditions_create(void);

#endif
