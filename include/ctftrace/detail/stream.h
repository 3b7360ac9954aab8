/* Copies an event's own strings to the packet as it finds their ends, with no call. Each byte is
 * read once, so no other thread can change what is written. */
#ifndef CTFTRACE_STREAM_H
#define CTFTRACE_STREAM_H

#include "text.h"

#define CTFTRACE_CHUNK_ 32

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
#define CTFTRACE_STRING_IS_STREAMED_ ~, ~

CTFTRACE_INLINE_ unsigned ctftrace_nul_bits_(ctftrace_16_bytes_ bytes) {
  typedef char ctftrace_chars __attribute__((vector_size(16)));
  return (unsigned)__builtin_ia32_pmovmskb128((ctftrace_chars)(bytes == 0));
}

/* The record has room for `most` bytes, which count one chunk for each string. Returns 0 for what
 * is left to the library: NULL, a NUL inside, a string that is cut or does not fit, and the end of
 * a page, past which nothing may be read. Under Valgrind, which would report the reads past a
 * string's end, no slot is fast. */
CTFTRACE_INLINE_ int ctftrace_stream_(struct ctftrace_cursor *cursor,
                                      struct ctftrace_record *record, size_t most, const char *text,
                                      size_t length, size_t limit) {
  unsigned char *to = cursor->payload + cursor->at;
  __asm__("" : "+r"(text));
  for (size_t done = 0;; done += CTFTRACE_CHUNK_) {
    /* Taking 1 off makes NULL and the start of a page fail the same test. */
    if (CTFTRACE_UNLIKELY_(((uintptr_t)text + done - 1) % 4096 >= 4096 - CTFTRACE_CHUNK_))
      return 0;
    const ctftrace_16_bytes_ low = *(const volatile ctftrace_16_bytes_ *)(text + done),
                             high = *(const volatile ctftrace_16_bytes_ *)(text + done + 16);
    *(ctftrace_16_bytes_ *)(to + done) = low;
    *(ctftrace_16_bytes_ *)(to + done + 16) = high;
    uint64_t ends = ctftrace_nul_bits_(low) | ctftrace_nul_bits_(high) << 16;
    const int is_sized = length != CTFTRACE_TO_NUL_;
    if (is_sized && length - done < CTFTRACE_CHUNK_)
      ends |= 1U << (length - done);
    if (CTFTRACE_LIKELY_(ends)) {
      done += (size_t)__builtin_ctzll(ends);
      if (is_sized)
        to[done] = 0;
      ctftrace_pass_string_(cursor, done);
      return CTFTRACE_LIKELY_((!is_sized || done == length) && (!limit || done < limit));
    }
    __asm__ __volatile__("" : : : "memory"); /* Keeps this test's loads off the usual path. */
    if ((limit && done >= limit) ||
        to + done + CTFTRACE_CHUNK_ + most > record->thread->packet + record->thread->room)
      return 0;
  }
}
#endif

/* Puts an empty string, and leaves the real one to the library. */
CTFTRACE_INLINE_ void ctftrace_leave_text_(struct ctftrace_cursor *cursor,
                                           struct ctftrace_text *texts, int index, const char *text,
                                           size_t length, size_t limit, unsigned field) {
  const struct ctftrace_text left = {text,           length, (uint32_t)limit, (uint16_t)cursor->at,
                                     (uint8_t)field, 0};
  texts[index] = left;
  cursor->payload[cursor->at] = 0;
  ctftrace_pass_string_(cursor, 0);
}

CTFTRACE_INLINE_ void ctftrace_end_texts_(struct ctftrace_text *texts, int count) {
  if (count)
    texts[count - 1].is_last = 1;
}

#endif
