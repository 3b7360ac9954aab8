/* Evaluates the conditions of rules on an event's serialized payload.
 *
 * Rules can change at any moment, from another process, and are read in signal handlers. So each
 * thread evaluates a parsed copy of its own, and renews it when the generation has moved. Nothing
 * is freed under a reader, and no writer ever waits for one. */
#pragma once

#include <endian.h>
#include <string.h>

#include "common/rules/rules_runs.h"
#include "libctftrace/event/class.h"

/* For one thread at a time. NULL rules clear it. */
void prefilter_set(struct prefilter *prefilter, const struct rules *rules,
                   struct rule_choice choice, const char *description);

/* The start of a text that is not in its payload yet, as 8 bytes of memory would hold it. */
static inline uint64_t start_of_text(const struct ctftrace_text *text) {
  size_t most = text->text ? smaller(smaller(text->length, text->limit ?: 8), 8) : 0;
  uint64_t value = 0;
  for (size_t i = 0; i < most && text->text[i]; i++)
    value |= (uint64_t)(unsigned char)text->text[i] << 8 * i;
  return le64toh(value);
}

/* `payload` has CTFTRACE_SCRATCH bytes, and lacks its first string if that is given. The masked
 * bytes count as a number of their own width, in which a signed range is one that wraps. */
static inline bool prefilter_rejects(const struct prefilter *prefilter,
                                     const unsigned char *payload,
                                     const struct ctftrace_text *first) {
  uint32_t sequence = LOAD_ACQUIRE(prefilter->sequence), offset = LOAD(prefilter->offset);
  uint64_t mask = LOAD(prefilter->mask), value;
  if (first && mask && offset == first->offset)
    value = start_of_text(first);
  else
    memcpy(&value, payload + offset, sizeof value);
  bool outside = (((value & mask) - LOAD(prefilter->low)) & mask) > LOAD(prefilter->span);
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  return outside && (sequence & ~1U) == LOAD(prefilter->sequence);
}

struct conditions;

struct event_values {
  const struct event_class *class;
  const unsigned char *payload;
  size_t size;
  uint32_t missing;
  uint64_t run; /* Its `run` or `async_id`, if its class has a part in one. */
};

enum verdict { VERDICT_REJECT, VERDICT_WRITE, VERDICT_TRIGGER };

/* `*conditions` is the caller's own, and starts as NULL. */
enum verdict conditions_judge(struct conditions **conditions, const struct event_values *event);

/* One list of rules, and what an event of a scope tells about its conditions. */
struct run_rules {
  const struct rules *rules;
  const struct run_choice *choice;
  struct rule_facts facts;
};

struct run_conditions {
  struct run_rules events, triggers;
  uint64_t stamp;      /* A hash of the two lists. */
  uint32_t generation; /* Of the rules for events. */
  unsigned kind;
  enum scope_side side;
};

/* For a class with PLAN_RUN. What `learnt` points to lasts until the next call. False if memory is
 * short. */
bool conditions_learn(struct conditions **conditions, const struct event_values *event,
                      struct run_conditions *learnt);

struct conditions *conditions_create(void);
