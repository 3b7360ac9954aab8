/* A first try for the commonest events: those of plain numbers and short strings, up to
 * CTFTRACE_SCRATCH bytes. It calls nothing, so it needs no stack frame. Where it fails it has
 * written nothing, and the full serializer takes over. */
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

/* Returns the size. What lands after it is overwritten by what follows, or is never published. */
CTFTRACE_INLINE_ size_t ctftrace_store_short_(unsigned char *to,
                                              const struct ctftrace_short *string, size_t length) {
  uint64_t ends = string->ends;
  /* Counting is quicker after the clock has been read than before. */
  __asm__ __volatile__("" : "+r"(ends));
  size_t found = (size_t)__builtin_ctzll(ends);
  *(ctftrace_16_bytes_ *)to = string->low;
  *(ctftrace_16_bytes_ *)(to + 16) = string->high;
  if (!__builtin_constant_p(length) || length != CTFTRACE_TO_NUL_)
    to[found] = 0;
  return found + 1;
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
#define CTFTRACE_VALUE_IS_QUICK_ ~, ~
#define CTFTRACE_IS_ANY_(lists) CTFTRACE_IS_LIST_ lists
#define CTFTRACE_IF_SLOW_(verdict, v, shape, ...) \
  CTFTRACE_IF_(shape##_IS_QUICK_, , CTFTRACE_IF_(shape##_IS_SHORT_, , ()))
#define CTFTRACE_IF_SHORT_(verdict, v, shape, ...) CTFTRACE_IF_(shape##_IS_SHORT_, (), )

/* The most room that the rows can take, or too much if one is packed, aligned or converted. */
#define CTFTRACE_QUICK_SIZE_(...) (0 CTFTRACE_ALL_(CTFTRACE_QUICK_SIZE_OF_, __VA_ARGS__))
#define CTFTRACE_QUICK_SIZE_OF_(verdict, v, shape, codec, type, format, ...) + \
  CTFTRACE_IF_(shape##_IS_SHORT_, CTFTRACE_SHORT_, \
               (CTFTRACE_IS_PLAIN_(format) ? sizeof(type) : CTFTRACE_SCRATCH + 1))

#define CTFTRACE_QUICK_LOAD_(verdict, v, shape, codec, type, format, count, ...) \
  CTFTRACE_IF_(shape##_IS_SHORT_, CTFTRACE_LOAD_SHORT_, CTFTRACE_DROP_)(v, count)
#define CTFTRACE_LOAD_SHORT_(v, limit) \
  struct ctftrace_short short_##v; \
  if (!ctftrace_load_short_(&short_##v, ctftrace_here, CTFTRACE_STRING_TEXT_(v), \
                            CTFTRACE_STRING_LENGTH_(v), limit)) \
    break;

#define CTFTRACE_QUICK_STORE_(verdict, v, shape, codec, type, ...) \
  CTFTRACE_IF_(shape##_IS_SHORT_, CTFTRACE_STORE_SHORT_, CTFTRACE_STORE_NUMBER_)(v, type)
#define CTFTRACE_STORE_SHORT_(v, type) ctftrace_at += \
  ctftrace_store_short_(ctftrace_payload + ctftrace_at, &short_##v, CTFTRACE_STRING_LENGTH_(v));
#define CTFTRACE_STORE_NUMBER_(v, type) \
  __builtin_memcpy(ctftrace_payload + ctftrace_at, &v, sizeof(type)); \
  ctftrace_at += sizeof(type);

/* Tries the site `ctftrace_here`, and on success passes the event's time to `done`. It asks for the
 * most room that the strings can take, and gives back the rest. */
#define CTFTRACE_TRY_QUICKLY_(done, ...) \
  enum { ctftrace_most = CTFTRACE_QUICK_SIZE_(__VA_ARGS__) }; \
  if (ctftrace_most <= CTFTRACE_SCRATCH) \
    do { \
      struct ctftrace_record ctftrace_pending; \
      size_t ctftrace_at = 0; \
      CTFTRACE_ALL_(CTFTRACE_QUICK_LOAD_, __VA_ARGS__) \
      unsigned char *const ctftrace_payload = \
          ctftrace_open_(&ctftrace_pending, ctftrace_here, ctftrace_most, 0, 0, 0); \
      if (CTFTRACE_UNLIKELY_(!ctftrace_pending.commit)) \
        break; \
      CTFTRACE_ALL_(CTFTRACE_QUICK_STORE_, __VA_ARGS__) \
      ctftrace_pending.word -= ctftrace_most - ctftrace_at; \
      done ctftrace_close_(&ctftrace_pending, ctftrace_here, ctftrace_payload, 0, 0, 0); \
    } while (0);
/* clang-format on */

#endif
