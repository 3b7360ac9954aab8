/* How to get from a frame to its caller's. libunwind works that out once for each code address. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/elf/objects.h"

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

/* Loads libunwind. Returns NULL, or why it cannot be used. Takes the loader's lock. */
const char *steps_prepare(void);
/* Does without libunwind until it is loaded. Safe anywhere. */
void steps_prepare_in_place(void);
bool steps_ready(void);

/* The step from the instruction at `at`, in `object`. Needs the process lock. */
struct step step_work_out(const struct object *object, uintptr_t at);

/* The step from code with no unwind tables, and from a call that never reached its target. */
struct step step_by_guess(void);
struct step step_from_entry(void);
