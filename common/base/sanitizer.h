/* Living with a sanitizer in the traced program, which this library was not built with. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

void __sanitizer_print_stack_trace(void) __attribute__((weak));
void __asan_unpoison_memory_region(const volatile void *bytes, size_t size) __attribute__((weak));
void __tsan_acquire(void *address) __attribute__((weak));
void __tsan_release(void *address) __attribute__((weak));
void AnnotateIgnoreWritesBegin(const char *file, int line) __attribute__((weak));
void AnnotateIgnoreWritesEnd(const char *file, int line) __attribute__((weak));

static inline bool has_sanitizer(void) {
  return __sanitizer_print_stack_trace;
}

#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
enum { BUILT_WITH_SANITIZER = true };
#else
enum { BUILT_WITH_SANITIZER = false };
#endif

/* The red zones of frames that never returned would outlast their stack. */
static inline void sanitizer_forget_frames(void *stack, size_t size) {
  if (BUILT_WITH_SANITIZER && __asan_unpoison_memory_region && stack)
    __asan_unpoison_memory_region(stack, size);
}

/* ThreadSanitizer sees the inline code and our calls of memcpy, but not the atomics that order
 * them. So it is told of our locks, and looks away while they are held. */
static inline void sanitizer_note_taken(void *lock) {
  if (!BUILT_WITH_SANITIZER && __tsan_acquire && AnnotateIgnoreWritesBegin) {
    __tsan_acquire(lock);
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
  }
}

static inline void sanitizer_note_given(void *lock) {
  if (!BUILT_WITH_SANITIZER && __tsan_acquire && AnnotateIgnoreWritesBegin) {
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    __tsan_release(lock);
  }
}
