/* Puts messages together from pieces that come in any order, any number of times. */
#pragma once

#include <sys/queue.h>

#include "tools/net/wire.h"

enum { ASSEMBLY_MAX_BYTES = 256 << 20, ASSEMBLY_MAX_MESSAGES = 1024 };

/* Past either limit, the message that has gone longest without a new piece is given up. */
struct assembly {
  TAILQ_HEAD(partial_list, partial) partials;
  size_t bytes, count;
  struct partial *whole;
};

void assembly_init(struct assembly *assembly);
void assembly_free(struct assembly *assembly);

/* Returns the message if this piece completes it, or else NULL. It lasts until the next call. */
const struct frame *assembly_add(struct assembly *assembly, const struct frame *piece);
