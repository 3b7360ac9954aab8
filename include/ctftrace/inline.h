/* The contract between the code that the macros generate and the library.
 *
 * This file ends up compiled into programs, so it never changes. A library with another layout
 * gives no slot the state CTFTRACE_STATE_FAST, and every event then arrives through
 * ctftrace_commit(). Programs use ctftrace.h, and nothing here directly. */
#ifndef CTFTRACE_INLINE_H
#define CTFTRACE_INLINE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CTFTRACE_API __attribute__((visibility("default")))
#if __has_attribute(noplt)
#define CTFTRACE_HOT_API_ CTFTRACE_API __attribute__((noplt)) /* One jump fewer. */
#else
#define CTFTRACE_HOT_API_ CTFTRACE_API
#endif
#define CTFTRACE_INLINE_ static inline __attribute__((always_inline, no_instrument_function))
#define CTFTRACE_LIKELY_(test) __builtin_expect(!!(test), 1)
#define CTFTRACE_UNLIKELY_(test) __builtin_expect(!!(test), 0)

/* A site is one static pointer. It starts aimed at the event's declaration, whose first byte is
 * CTFTRACE_STATE_NEW; ctftrace_resolve() aims it at a slot in the library's memory. */
typedef const void *ctftrace_site;

#define CTFTRACE_STATE_OFF 0
#define CTFTRACE_STATE_FAST 1  /* On, and the inline code may write it. */
#define CTFTRACE_STATE_CALL 2  /* On, and the library writes it. */
#define CTFTRACE_STATE_STALE 3 /* The rules have changed: ask ctftrace_resolve(). */
#define CTFTRACE_STATE_NEW 4

struct ctftrace_slot {
  uint8_t state;
  uint32_t id;
};

/* The commit word publishes an event with one store:
 * ticks since the writer's base (27 bits) | the library's (1) | events (16) | bytes (20). */
#define CTFTRACE_WORD_EVENTS_SHIFT 20
#define CTFTRACE_WORD_TICKS_SHIFT 37

/* A thread's open packet. All zeros, as before its first event and after fork, is "none". */
struct ctftrace_writer {
  uint64_t *commit;
  unsigned char *packet;
  uint64_t base;
  uint32_t window;     /* The short timestamp serves until `base + window`. */
  uint32_t room;       /* Bytes so far plus payload may come to this; a header is allowed for. */
  uint32_t id_limit;   /* The short header holds the ids below this. */
  uint8_t id_bits;     /* 5 or 16 */
  uint8_t header_size; /* 4 or 6 */
};

struct ctftrace_thread {
  struct ctftrace_writer *writer; /* Never NULL. */
  uintptr_t busy; /* During a write, the stack pointer: a signal handler then stays out. */
};

CTFTRACE_API extern __thread struct ctftrace_thread ctftrace_thread
    __attribute__((tls_model("initial-exec")));

/* Payloads up to this size that the inline code cannot write are serialized on the stack. */
#define CTFTRACE_SCRATCH 128

/* Registers the site or applies new rules to it. Returns whether the event is on. */
CTFTRACE_API int ctftrace_resolve(ctftrace_site *site);

/* Returns room for a payload larger than CTFTRACE_SCRATCH, or NULL where the event is off or was
 * counted as lost. `missing` has a bit for each absent field. `caller` is the code address that
 * the event belongs to, or NULL for the address of this call. */
CTFTRACE_API unsigned char *ctftrace_reserve(ctftrace_site *site, size_t size, uint32_t missing,
                                             const void *caller);

/* Writes a small payload, or publishes a reserved one. Returns its time, or 0 if not written. A
 * small one that is not empty lies in CTFTRACE_SCRATCH readable bytes. */
CTFTRACE_HOT_API_ uint64_t ctftrace_commit(ctftrace_site *site, const void *payload, size_t size,
                                           uint32_t missing, const void *caller);

/* The trace clock in ticks, and the nanoseconds that have passed since such a reading. */
CTFTRACE_API uint64_t ctftrace_now(void);
CTFTRACE_API uint64_t ctftrace_elapsed(uint64_t ticks);

/* Writes the event `end`, whose one field is `(u64, duration)`, for a span that began at `ticks`.
 */
CTFTRACE_API void ctftrace_scope_end(ctftrace_site *end, uint64_t ticks);

/* The same for spans with no variable to hold their start: the thread remembers it. */
CTFTRACE_API void ctftrace_span_begin(ctftrace_site *end, uint64_t ticks);
CTFTRACE_API void ctftrace_span_end(ctftrace_site *end);

/* The cycle counter. Where there is none, the library keeps the inline path shut. */
CTFTRACE_INLINE_ uint64_t ctftrace_cycles_(void) {
#if defined(__x86_64__) || defined(__i386__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  uint64_t cycles;
  /* Without the barrier the read may be taken early, and time may run backwards. */
  __asm__ __volatile__("isb; mrs %0, cntvct_el0" : "=r"(cycles));
  return cycles;
#else
  return 0;
#endif
}

CTFTRACE_INLINE_ uintptr_t ctftrace_stack_(void) {
#if defined(__x86_64__) && defined(__LP64__)
  uintptr_t stack;
  __asm__("{movq %%rsp, %0|mov %0, rsp}" : "=r"(stack));
  return stack;
#else
  return (uintptr_t)__builtin_frame_address(0);
#endif
}

/* Sets `*mark` to `stack` if it is still `seen`. No signal comes between the test and the store:
 * its handler might switch to a coroutine, and switch back with that one's write half done. */
CTFTRACE_INLINE_ int ctftrace_claim_(uintptr_t *mark, uintptr_t seen, uintptr_t stack) {
#if defined(__x86_64__) || defined(__i386__)
  int claimed; /* One instruction is enough, with no lock: the mark is this thread's alone. */
  __asm__ __volatile__("cmpxchg {%3, %1|%1, %3}"
                       : "=@ccz"(claimed), "+m"(*mark), "+a"(seen)
                       : "r"(stack));
  return claimed;
#else
  return __atomic_compare_exchange_n(mark, &seen, stack, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
#endif
}

CTFTRACE_INLINE_ const struct ctftrace_slot *ctftrace_slot_(ctftrace_site *site) {
  return (const struct ctftrace_slot *)__atomic_load_n(site, __ATOMIC_ACQUIRE);
}

/* The off test: two loads and a branch. */
CTFTRACE_INLINE_ int ctftrace_on_(ctftrace_site *site) {
  uint8_t state =
      __atomic_load_n((const uint8_t *)__atomic_load_n(site, __ATOMIC_RELAXED), __ATOMIC_RELAXED);
  return CTFTRACE_UNLIKELY_(state) &&
         (CTFTRACE_LIKELY_(state <= CTFTRACE_STATE_CALL) || ctftrace_resolve(site));
}

/* The short event header, in the first `header_size` bytes of the result as memory holds it. */
CTFTRACE_INLINE_ uint64_t ctftrace_header_(const struct ctftrace_writer *writer, uint32_t id,
                                           uint64_t time) {
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
  return id | time << writer->id_bits;
#else
  return (uint64_t)id << (64 - writer->id_bits) |
         time << (64 - 8 * writer->header_size + writer->id_bits) >> writer->id_bits;
#endif
}

/* One event on its way: ctftrace_open_(), the payload's bytes, ctftrace_close_(). */
struct ctftrace_record {
  uint64_t *commit; /* NULL where the library writes the event. */
  uint64_t word;
  uint64_t time;
};

/* Returns where the `size` bytes of payload go, or NULL to skip the event. `scratch` has
 * CTFTRACE_SCRATCH bytes, aligned to 8. */
CTFTRACE_INLINE_ unsigned char *ctftrace_open_(struct ctftrace_record *record, ctftrace_site *site,
                                               size_t size, uint32_t missing,
                                               unsigned char *scratch, const void *caller) {
  const struct ctftrace_slot *slot = ctftrace_slot_(site);
  if (CTFTRACE_LIKELY_(!missing &&
                       __atomic_load_n(&slot->state, __ATOMIC_ACQUIRE) == CTFTRACE_STATE_FAST &&
                       ctftrace_claim_(&ctftrace_thread.busy, 0, ctftrace_stack_()))) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    struct ctftrace_writer *writer = ctftrace_thread.writer;
    uint64_t *commit = writer->commit;
    unsigned char *packet = writer->packet;
    /* The pointers are read first, as a signal handler that forks zeroes the writer. */
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    uint64_t time = ctftrace_cycles_();
    uint64_t ticks = time - writer->base;
    if (CTFTRACE_LIKELY_(ticks < __atomic_load_n(&writer->window, __ATOMIC_RELAXED))) {
      uint64_t word = __atomic_load_n(commit, __ATOMIC_RELAXED);
      uint64_t used = word & ((1U << CTFTRACE_WORD_EVENTS_SHIFT) - 1);
      uint32_t id = __atomic_load_n(&slot->id, __ATOMIC_RELAXED);
      if (CTFTRACE_LIKELY_(size < 1U << CTFTRACE_WORD_EVENTS_SHIFT && used + size <= writer->room &&
                           id < writer->id_limit)) {
        uint64_t header = ctftrace_header_(writer, id, time);
        size_t header_size = writer->header_size;
        __builtin_memcpy(packet + used, &header, sizeof header);
        word &= ((uint64_t)1 << CTFTRACE_WORD_TICKS_SHIFT) - 1;
        word += (1U << CTFTRACE_WORD_EVENTS_SHIFT) + header_size + size;
        record->word = word | ticks << CTFTRACE_WORD_TICKS_SHIFT;
        record->commit = commit;
        record->time = time;
        unsigned char *payload = packet + used + header_size;
        if (!commit || !payload) /* Spares the caller both tests. */
          __builtin_unreachable();
        return payload;
      }
    }
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    ctftrace_thread.busy = 0;
  }
  record->commit = 0;
  record->word = record->time = 0;
  return size <= CTFTRACE_SCRATCH ? scratch : ctftrace_reserve(site, size, missing, caller);
}

/* `payload` is what ctftrace_open_() returned. Returns the event's time, or 0 if not written. */
CTFTRACE_INLINE_ uint64_t ctftrace_close_(const struct ctftrace_record *record, ctftrace_site *site,
                                          const unsigned char *payload, size_t size,
                                          uint32_t missing, const void *caller) {
  if (CTFTRACE_UNLIKELY_(!record->commit))
    return ctftrace_commit(site, payload, size, missing, caller);
  /* Pairs with the drain's acquire of the word: the bytes are there before they count. */
  __atomic_store_n(record->commit, record->word, __ATOMIC_RELEASE);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  ctftrace_thread.busy = 0;
  return record->time;
}

#ifdef __cplusplus
}
#endif

#endif
