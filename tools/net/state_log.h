/* A trace's packets of state (processes, modules, stacks) that its local trace does not have. They
 * stay in memory after they are sent, since events that are kept later need them. */
#pragma once

#include <sys/queue.h>

#include "tools/net/wire.h"
#include "tools/util/dict.h"

struct state_log {
  TAILQ_HEAD(, logged_packet) packets; /* The oldest first. */
  size_t bytes, prune_at;
  struct dict pinned; /* By process. */
};

void state_log_init(struct state_log *log);
void state_log_free(struct state_log *log);

/* Copies a packet. `oldest_queued` is the lowest number that a message of the trace may have which
 * could still be kept: the state of a process that ended before that is forgotten in time. */
void state_log_add(struct state_log *log, const struct frame *packet, uint64_t oldest_queued,
                   uint64_t now_ms);

/* Events of this process are kept, so none of its state may be forgotten. */
void state_log_pin(struct state_log *log, uint32_t process);

/* The oldest packet, or NULL; and its removal. */
const struct frame *state_log_first(const struct state_log *log);
void state_log_pop(struct state_log *log);
