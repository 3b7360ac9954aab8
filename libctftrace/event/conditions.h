/* Evaluates the conditions of rules on an event's serialized payload.
 *
 * Rules can change at any moment, from another process, and are read in signal handlers. So each
 * thread evaluates a parsed copy of its own, and renews it when the generation has moved. Nothing
 * is freed under a reader, and no writer ever waits for one. */
#ifndef LIBCTFTRACE_RUNTIME_CONDITIONS_H
#define LIBCTFTRACE_RUNTIME_CONDITIONS_H

#include <string.h>

#include "common/rules/rules.h"
#include "libctftrace/ring/layout.h"

/* One test that every accepted event passes, so that most others cost a few loads: an integer's
 * range, or the first bytes of a text. */
struct sieve {
  uint32_t sequence; /* Odd while it changes. */
  uint32_t offset;
  uint64_t mask; /* Of the 8 bytes there. All zeros lets everything pass. */
  uint64_t low, span;
};

/* For one thread at a time. NULL rules clear it. */
void sieve_set(struct sieve *sieve, const struct rules *rules, struct rule_choice choice,
               const char *description);

/* `payload` has CTFTRACE_SCRATCH bytes. The masked bytes count as a number of their own width, in
 * which a signed range is one that wraps. */
static inline bool sieve_rejects(const struct sieve *sieve, const unsigned char *payload) {
  uint32_t sequence = LOAD_ACQUIRE(sieve->sequence);
  uint64_t mask = LOAD(sieve->mask), value;
  memcpy(&value, payload + LOAD(sieve->offset), sizeof value);
  bool outside = (((value & mask) - LOAD(sieve->low)) & mask) > LOAD(sieve->span);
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
