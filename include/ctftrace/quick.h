/* A first try for the commonest events: those of numbers and short strings, up to CTFTRACE_SCRATCH
 * bytes. It calls nothing, so it needs no stack frame. Where it fails it has written nothing, and
 * the full serializer takes over. */
#ifndef CTFTRACE_QUICK_H
#define CTFTRACE_QUICK_H

#include "fields.h"

#define CTFTRACE_SHORT_ 32 /* The most bytes of a short string, with its NUL. */

/* A sanitizer should see each byte that is read, and no others. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(memory_sanitizer) || \
    __has_feature(thread_sanitizer) || __has_feature(hwaddress_sanitizer)
#define CTFTRACE_SANITIZED_
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(__SANITIZE_HWADDRESS__)
#define CTFTRACE_SANITIZED_
#endif

#if defined(__SSE2__) && defined(__x86_64__) && !defined(CTFTRACE_SANITIZED_)
#define CTFTRACE_STRING_IS_SHORT_ ~, ~

/* A string in two registers. It was read once, so no other thread can change what is written. */
struct ctftrace_short {
  ctftrace_16_bytes_ low, high;
  unsigned ends; /* Its lowest bit that is set marks the end. */
};

CTFTRACE_INLINE_ unsigned ctftrace_nul_bits_(ctftrace_16_bytes_ bytes) {
  typedef char ctftrace_chars __attribute__((vector_size(16)));
  return (unsigned)__builtin_ia32_pmovmskb128((ctftrace_chars)(bytes == 0));
}

/* This reads past the string's end, but never past its page. Under Valgrind, which would report
 * that, the library gives no slot the fast state. */
CTFTRACE_INLINE_ int ctftrace_load_short_(struct ctftrace_short *string, ctftrace_site *site,
                                          const char *text, size_t length, size_t limit) {
  /* Taking 1 off makes NULL fail the same test. */
  if (CTFTRACE_UNLIKELY_(((uintptr_t)text - 1) % 4096 >= 4096 - CTFTRACE_SHORT_ ||
                         __atomic_load_n(&ctftrace_slot_(site)->state, __ATOMIC_RELAXED) !=
                             CTFTRACE_STATE_FAST))
    return 0;
  __asm__("" : "+r"(text));
  string->low = *(const volatile ctftrace_16_bytes_ *)text;
  string->high = *(const volatile ctftrace_16_bytes_ *)(text + 16);
  unsigned ends = ctftrace_nul_bits_(string->low) | ctftrace_nul_bits_(string->high) << 16;
  if (length < CTFTRACE_SHORT_)
    ends |= 1U << length;
  if (CTFTRACE_UNLIKELY_(!ends))
    return 0;
  string->ends = ends;
  size_t found = (unsigned)__builtin_ctz(ends);
  return CTFTRACE_LIKELY_((length == CTFTRACE_TO_NUL_ || found == length) &&
                          (!limit || found < limit));
}

/* What lands after the string is overwritten by what follows it, or is never published. */
CTFTRACE_INLINE_ void ctftrace_put_short_(struct ctftrace_cursor *cursor,
                                          const struct ctftrace_short *string, size_t length) {
  ctftrace_end_bits_(cursor);
  size_t size = CTFTRACE_SHORT_;
  if (cursor->writing) {
    unsigned char *to = cursor->payload + cursor->at;
    uint64_t ends = string->ends;
    /* Counting is quicker after the clock has been read than before. */
    __asm__ __volatile__("" : "+r"(ends));
    size = (size_t)__builtin_ctzll(ends) + 1;
    *(ctftrace_16_bytes_ *)to = string->low;
    *(ctftrace_16_bytes_ *)(to + 16) = string->high;
    if (!__builtin_constant_p(length) || length != CTFTRACE_TO_NUL_)
      to[size - 1] = 0;
  }
  cursor->at += size;
  cursor->known = 8;
}
#endif

/* clang-format off */
/* Probes: whether the rows rule the first try out, and whether it has a string to gain on. */
#if defined(__OPTIMIZE__) && !defined(CTFTRACE_DISABLE)
#define CTFTRACE_NOT_QUICK_(...) CTFTRACE_IS_ANY_(CTFTRACE_ALL_(CTFTRACE_IF_SLOW_, __VA_ARGS__))
#else
#define CTFTRACE_NOT_QUICK_(...) ~, ~
#endif
#define CTFTRACE_HAS_SHORT_(...) CTFTRACE_IS_ANY_(CTFTRACE_ALL_(CTFTRACE_IF_SHORT_, __VA_ARGS__))
#define CTFTRACE_IS_ANY_(lists) CTFTRACE_IS_LIST_ lists
#define CTFTRACE_IF_SLOW_(verdict, v, shape, ...) \
  CTFTRACE_IF_(shape##_IS_NUMBER_, , CTFTRACE_IF_(shape##_IS_SHORT_, , ()))
#define CTFTRACE_IF_SHORT_(verdict, v, shape, ...) CTFTRACE_IF_(shape##_IS_SHORT_, (), )

#define CTFTRACE_QUICK_MEASURE_(verdict, v, shape, codec, type, format, count, ...) \
  CTFTRACE_IF_(shape##_IS_SHORT_, CTFTRACE_SHORT_LOAD_, shape##_PUT_)(codec, type, format, count, v)
#define CTFTRACE_QUICK_WRITE_(verdict, v, shape, codec, type, format, count, ...) \
  CTFTRACE_IF_(shape##_IS_SHORT_, CTFTRACE_SHORT_PUT_, shape##_PUT_)(codec, type, format, count, v)
#define CTFTRACE_SHORT_LOAD_(codec, type, format, count, v) \
  struct ctftrace_short short_##v; \
  if (!ctftrace_load_short_(&short_##v, ctftrace_here, CTFTRACE_STRING_TEXT_(v), \
                            CTFTRACE_STRING_LENGTH_(v), count)) \
    break; \
  CTFTRACE_SHORT_PUT_(codec, type, format, count, v)
#define CTFTRACE_SHORT_PUT_(codec, type, format, count, v) \
  ctftrace_put_short_(ctftrace_to, &short_##v, CTFTRACE_STRING_LENGTH_(v));

/* Tries the site `ctftrace_here`, and on success passes the event's time to `done`. It asks for the
 * most room that the strings can take, and gives back the rest. */
#define CTFTRACE_TRY_QUICKLY_(done, ...) \
  do { \
    struct ctftrace_cursor ctftrace_to[1]; \
    struct ctftrace_record ctftrace_pending; \
    ctftrace_rewind_(ctftrace_to, 0, 0); \
    CTFTRACE_ALL_(CTFTRACE_QUICK_MEASURE_, __VA_ARGS__) \
    const size_t ctftrace_most = ctftrace_to->at; \
    if (ctftrace_most > CTFTRACE_SCRATCH) \
      break; \
    unsigned char *const ctftrace_payload = \
        ctftrace_open_(&ctftrace_pending, ctftrace_here, ctftrace_most, 0, 0, 0); \
    if (CTFTRACE_UNLIKELY_(!ctftrace_pending.commit)) \
      break; \
    ctftrace_rewind_(ctftrace_to, ctftrace_payload, 1); \
    CTFTRACE_ALL_(CTFTRACE_QUICK_WRITE_, __VA_ARGS__) \
    ctftrace_pending.word -= ctftrace_most - ctftrace_to->at; \
    done ctftrace_close_(&ctftrace_pending, ctftrace_here, ctftrace_payload, 0, 0, 0); \
  } while (0);
/* clang-format on */

#endif
