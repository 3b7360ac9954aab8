/* How to get from a frame to its caller's. */
#pragma once

#include <stdint.h>

enum base { BASE_NONE, BASE_SP, BASE_FP, BASE_LINK, BASE_CALLER_SP };

/* A register plus an offset, or the word that is stored there. */
struct source {
  int32_t offset : 28;
  uint32_t base : 3; /* enum base */
  uint32_t stored : 1;
};

enum step_kind {
  STEP_END,    /* The outermost frame, or one that we cannot leave. */
  STEP_PLAIN,  /* Nearly all: a frame of fixed size that holds whatever it has saved. */
  STEP_CALL,   /* Any other call that the unwind tables describe. */
  STEP_SIGNAL, /* To interrupted code, perhaps on another stack. */
  STEP_GUESS,  /* No tables: along the frame pointer, if it looks like one. */
};

/* Where the caller's registers come from. */
struct step {
  enum step_kind kind;
  struct source sp, fp, address;
};
