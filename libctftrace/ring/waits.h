/* Reads the calls that a process is in, from inside or outside it, and finds its deadlocks. */
#pragma once

#include "libctftrace/ring/layout.h"

struct wait {
  struct open_call call;
  uint32_t activity, level; /* Where it stands. */
  uint32_t tid;
  char name[16];
  uint32_t holder;   /* The tid that holds the lock or is joined, or 0. */
  bool is_certain;   /* Else the lock may have changed hands since. */
  uint32_t deadlock; /* The cycle that it is part of, from 1; or 0. */
  uint32_t next;     /* The wait that has to end before this one can, plus 1; or 0. */
  uint32_t walk;     /* Of the search for cycles. */
};

static inline uint32_t activity_count(const struct buffer_header *header) {
  return smaller(LOAD_ACQUIRE(header->activity_count), ACTIVITY_LIMIT);
}

/* Looks at the first `threads` activities. `waits` has room for CALL_DEPTH times as many. A
 * thread's outer call comes before its inner one. Returns their number. */
uint32_t waits_read(const struct buffer_header *header, uint32_t threads, struct wait *waits);
