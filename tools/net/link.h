/* A bounded queue of messages, and the socket that carries them to one receiver. Over TCP a message
 * stays until the receiver has stored it, through any number of reconnections. */
#pragma once

#include "tools/net/endpoint.h"
#include "tools/net/wire.h"

enum { LINK_QUEUE_MAX = 64 << 20 };

/* How much a message matters. */
enum urgency {
  LINK_PLAIN,  /* A packet, which may be given up. */
  LINK_VITAL,  /* Others depend on it, so it may fill the queue twice over. */
  LINK_REPEAT, /* A further copy. */
  LINK_AHEAD,  /* A further copy that passes the queue. */
};

struct link;

struct link_state {
  bool connected;
  /* PLAIN and VITAL messages count from 1. Those through `settled` have left the queue. */
  uint64_t added, settled;
  uint64_t lost_packets; /* Of those that were queued. */
  uint64_t progress_ms;  /* When a message last left the queue. */
  size_t queued;         /* Bytes. */
  const char *trouble;   /* The last reason for loss or delay, or NULL. */
};

/* It takes over the endpoint. `key` may be NULL. `on_connect` runs before anything is sent on a new
 * connection, whose receiver may know nothing yet. */
struct link *link_open(const struct endpoint *endpoint, const uint8_t *key,
                       void (*on_connect)(void *), void *argument);
void link_close(struct link *link);
const struct link_state *link_state(const struct link *link);

bool link_has_space(const struct link *link, size_t size, enum urgency urgency);

/* Copies a whole message, of `size` bytes at `data`. Returns false if there is no space. */
bool link_add(struct link *link, const struct frame *message, enum urgency urgency);

/* Does what it can without blocking. Returns the milliseconds until it should be called again. */
unsigned link_work(struct link *link);

/* Blocks for a moment or until there is something to do, and then does that. */
void link_wait(struct link *link);

/* Gives up the plain packets that have not begun to leave; or, with `all`, everything. */
void link_drop(struct link *link, bool all);
