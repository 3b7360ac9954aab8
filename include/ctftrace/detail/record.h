/* One event on its way: ctftrace_on_(), ctftrace_open_(), the payload's bytes, ctftrace_close_().
 */
#ifndef CTFTRACE_RECORD_H
#define CTFTRACE_RECORD_H

#include "guard.h"

/* FOLDED code is inlined to melt away; SHARED code stands once in each file. Unoptimized, both are
 * plain functions that take no room unless they are used. */
#ifdef __OPTIMIZE__
#define CTFTRACE_FOLDING_ inline __attribute__((always_inline, no_instrument_function))
#else
#define CTFTRACE_FOLDING_ inline __attribute__((no_instrument_function))
#endif
#define CTFTRACE_FOLDED_ CTFTRACE_PRIVATE_ CTFTRACE_FOLDING_
#ifndef __OPTIMIZE__
#define CTFTRACE_SHARED_ inline __attribute__((unused, no_instrument_function))
#else
#define CTFTRACE_SHARED_ __attribute__((noinline, unused, no_instrument_function))
#endif

CTFTRACE_INLINE_ const struct ctftrace_slot *ctftrace_slot_(ctftrace_site *site) {
  /* Pairs with the release in register_site(): the rest of the site is filled in. */
  return (const struct ctftrace_slot *)__atomic_load_n(&site->slot, __ATOMIC_ACQUIRE);
}

/* Of a site that has been on. */
CTFTRACE_INLINE_ const struct ctftrace_library *ctftrace_library_of_(ctftrace_site *site) {
  (void)ctftrace_slot_(site);
  return site->library;
}

static CTFTRACE_SHARED_ int ctftrace_resolve_(ctftrace_site *site) {
  const struct ctftrace_library *library = ctftrace_library_();
  if (library)
    return library->resolve(site);
  __atomic_store_n(&site->slot, (const void *)"", __ATOMIC_RELAXED); /* Its first byte says off. */
  return 0;
}

/* The off test: two loads and a branch. */
CTFTRACE_INLINE_ int ctftrace_on_(ctftrace_site *site) {
  uint8_t state = __atomic_load_n((const uint8_t *)__atomic_load_n(&site->slot, __ATOMIC_RELAXED),
                                  __ATOMIC_RELAXED);
  return CTFTRACE_UNLIKELY_(state) &&
         (CTFTRACE_LIKELY_(state <= CTFTRACE_STATE_CALL) || ctftrace_resolve_(site));
}

CTFTRACE_INLINE_ uint64_t ctftrace_scale_(uint64_t ticks, uint64_t ns_per_tick) {
#ifdef __SIZEOF_INT128__
  return (uint64_t)(__extension__(unsigned __int128) ticks * ns_per_tick >> CTFTRACE_SCALE_BITS);
#else
  return (uint64_t)((double)ticks * (double)ns_per_tick / (1ULL << CTFTRACE_SCALE_BITS));
#endif
}

/* With `aligned` first, gcc crashes on such a type in a C++ module. */
typedef uint64_t ctftrace_8_bytes_ __attribute__((may_alias, aligned(1)));

/* An event's part in a run. */
#define CTFTRACE_NO_RUN_ 0
#define CTFTRACE_BEGINS_RUN_ 1
#define CTFTRACE_ENDS_RUN_ 2
#define CTFTRACE_NAMES_RUN_ 3 /* The program gives the id. */

struct ctftrace_record {
  ctftrace_site *site;
  int part;
  struct ctftrace_run run;

  struct ctftrace_thread *thread;
  uintptr_t stack;
  int is_inline;
  uint64_t word, duration;
};

CTFTRACE_FOLDED_ struct ctftrace_record ctftrace_new_record_(ctftrace_site *site, int part,
                                                             struct ctftrace_run run) {
  struct ctftrace_record record = {site, part, run, NULL, 0, 0, 0, 0};
  return record;
}

/* Under the guard. Returns where a payload of at most `size` bytes goes, or NULL. A `clock` of NULL
 * is the cycle counter. Its reading waits for the loads before it, and hides the work after it. */
CTFTRACE_FOLDED_ unsigned char *ctftrace_begin_(struct ctftrace_record *record, uint32_t id,
                                                size_t size, uint64_t (*clock)(void)) {
  struct ctftrace_thread *thread = record->thread;
  const size_t before = record->part ? sizeof record->run.id : 0;
  const uint64_t time = clock ? clock() : ctftrace_cycles_(), ticks = time - thread->base;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (CTFTRACE_UNLIKELY_(id >= __atomic_load_n(thread->id_limit, __ATOMIC_RELAXED)) ||
      CTFTRACE_UNLIKELY_(ticks >= thread->window))
    return NULL;
  uint64_t word = __atomic_load_n(thread->commit, __ATOMIC_RELAXED);
  const size_t used = word & ((1U << CTFTRACE_WORD_EVENTS_SHIFT) - 1);
  if (CTFTRACE_UNLIKELY_(used + before + size > thread->room))
    return NULL;
  unsigned char *at = thread->packet + used;
  *(ctftrace_8_bytes_ *)at = time * thread->id_span + id;
  word &= (1ULL << CTFTRACE_WORD_TICKS_SHIFT) - 1;
  if (record->part == CTFTRACE_ENDS_RUN_) {
    if (CTFTRACE_UNLIKELY_(record->run.ticks < thread->origin || record->run.ticks > time))
      return NULL;
    record->duration = ctftrace_scale_(time - record->run.ticks, thread->ns_per_tick);
  } else if (record->part == CTFTRACE_BEGINS_RUN_) {
    record->run.id = ++thread->last_run;
    record->run.ticks = time;
  }
  const size_t header_size = thread->header_size + before;
  at += header_size;
  if (record->part)
    *(ctftrace_8_bytes_ *)(at - before) = record->run.id;
  word += (ticks << CTFTRACE_WORD_TICKS_SHIFT) + header_size;
  __asm__("" : "+r"(at), "+r"(word));
  record->word = word + (1U << CTFTRACE_WORD_EVENTS_SHIFT);
  record->is_inline = 1;
  if (!at) /* Spares the caller the test. */
    __builtin_unreachable();
  return at;
}

/* Lets go of the guard, with or without an event. */
CTFTRACE_INLINE_ void ctftrace_let_go_(struct ctftrace_record *record, int won) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  ctftrace_end_try_(&record->thread->guard, record->stack, won);
}

CTFTRACE_INLINE_ unsigned char *ctftrace_enter_thread_(struct ctftrace_record *record,
                                                       struct ctftrace_thread *thread, uint32_t id,
                                                       size_t size, uint64_t (*clock)(void)) {
  record->thread = thread;
  record->stack = ctftrace_stack_();
  const int won = ctftrace_try_guard_(&thread->guard, record->stack);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  unsigned char *payload = CTFTRACE_LIKELY_(won) ? ctftrace_begin_(record, id, size, clock) : NULL;
  if (CTFTRACE_UNLIKELY_(!payload))
    ctftrace_let_go_(record, won);
  return payload;
}

/* Returns a place in the thread's packet, or NULL where the library has to write the event. */
CTFTRACE_INLINE_ unsigned char *ctftrace_try_(struct ctftrace_record *record, size_t size) {
  const struct ctftrace_slot *slot = ctftrace_slot_(record->site);
  if (!CTFTRACE_WRITES_INLINE_ ||
      CTFTRACE_UNLIKELY_(__atomic_load_n(&slot->state, __ATOMIC_ACQUIRE) != CTFTRACE_STATE_FAST))
    return NULL;
  void *thread = ctftrace_thread_pointer_() + record->site->thread;
  return ctftrace_enter_thread_(record, (struct ctftrace_thread *)thread,
                                __atomic_load_n(&slot->id, __ATOMIC_RELAXED), size, NULL);
}

CTFTRACE_INLINE_ void ctftrace_publish_(struct ctftrace_record *record, unsigned char *payload,
                                        size_t size) {
  if (record->part == CTFTRACE_ENDS_RUN_)
    *(ctftrace_8_bytes_ *)payload = record->duration;
  /* Pairs with the drain's acquire of the word: the bytes are there before they count. */
  __atomic_store_n(record->thread->commit, record->word + size, __ATOMIC_RELEASE);
  ctftrace_let_go_(record, 1);
}

/* Calls the library with a copy of the run, so that the record can stay in registers. */
#define CTFTRACE_HAND_OVER_(record, result, function, ...)                                         \
  do {                                                                                             \
    struct ctftrace_run run = record->run;                                                         \
    result record->site->library->function(record->site, __VA_ARGS__, record->part ? &run : NULL); \
    if (record->part == CTFTRACE_BEGINS_RUN_)                                                      \
      record->run = run;                                                                           \
  } while (0)

/* Returns where any payload goes, or NULL to skip the event. `scratch` has CTFTRACE_SCRATCH bytes,
 * aligned to 8. */
CTFTRACE_INLINE_ unsigned char *ctftrace_open_(struct ctftrace_record *record, void *scratch,
                                               size_t size, uint32_t missing, const void *caller) {
  unsigned char *payload = CTFTRACE_LIKELY_(!missing) ? ctftrace_try_(record, size) : NULL;
  if (CTFTRACE_LIKELY_(payload))
    return payload;
  if (size <= CTFTRACE_SCRATCH)
    return (unsigned char *)scratch;
  CTFTRACE_HAND_OVER_(record, payload =, reserve, size, missing, caller);
  return payload;
}

/* `payload` is what ctftrace_open_() returned. */
CTFTRACE_INLINE_ void ctftrace_close_(struct ctftrace_record *record, unsigned char *payload,
                                      size_t size, uint32_t missing, const void *caller) {
  if (CTFTRACE_LIKELY_(record->is_inline))
    ctftrace_publish_(record, payload, size);
  else if (size <= CTFTRACE_SCRATCH)
    CTFTRACE_HAND_OVER_(record, , commit, payload, size, missing, caller);
  else
    CTFTRACE_HAND_OVER_(record, , publish, payload, size, missing, caller);
}

/* `texts` is NULL where the event has no string. */
CTFTRACE_INLINE_ void ctftrace_commit_(struct ctftrace_record *record, unsigned char *payload,
                                       size_t size, struct ctftrace_text *texts,
                                       const void *caller) {
  if (texts)
    CTFTRACE_HAND_OVER_(record, , commit_texts, payload, size, texts, caller);
  else
    CTFTRACE_HAND_OVER_(record, , commit, payload, size, 0, caller);
}

#endif
