/* One function of a call stack, by name. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct frame {
  const char *function; /* Demangled; NULL if unknown. */
  const char *file;     /* NULL if unknown. */
  unsigned line;
  const char *module; /* The binary's path; NULL outside any, and `offset` is then the address. */
  uint64_t offset;
  bool standard;             /* Code of a language's library or of the tracer, even if inlined. */
  const struct frame *outer; /* The function that this one was inlined into, or NULL. */
};

/* The function that a frame was inlined into, at any depth; or else the frame itself. */
static inline const struct frame *frame_outermost(const struct frame *frame) {
  while (frame->outer)
    frame = frame->outer;
  return frame;
}
