/* Names of generated code, from the perf-PID.map that a runtime writes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "ctfread.h"
#include "tools/symbols/locate.h"
#include "tools/util/dict.h"

/* The map of one process image. It is read when a name is first asked for. */
struct jit {
  const struct ctfread_trace *trace;
  const struct locator *locator;
  struct dict *names;
  int64_t pid, start_ns, end_ns; /* The end is when its pid came again, or the trace's. */
  bool was_replaced, is_read;
  char path[32];
  const char *flaw; /* Why the file at `path` was not used, or NULL. */
  struct jit_code *codes;
  size_t count, capacity;
};

/* NULL if there is none. */
const char *jit_name(struct jit *jit, uint64_t address);
void jit_free(struct jit *jit);
