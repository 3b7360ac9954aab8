/* A bounded queue of messages, and the socket that carries them to one receiver. A message stays
 * until the receiver has answered for it, through any number of reconnections. A UDP link on which
 * nothing ever came back is taken for one-way, and there it stays only until it is sent. */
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
  uint64_t progress_ms; /* When a message last left the queue. */
  size_t queued;        /* Bytes. */
  const char *trouble;  /* The last reason for failure or delay, or NULL. */
};

struct link_calls {
  void *argument;
  /* Before anything is sent on a new connection, whose receiver may know nothing yet. */
  void (*on_connect)(void *argument);
  /* Once for each PLAIN or VITAL message, as it leaves the queue. It must not call the link. */
  void (*on_settle)(void *argument, void *owner, const struct frame *message, bool is_delivered);
  void (*on_missing)(void *argument, uint64_t tag, uint64_t events); /* As REPLY_MISSING. */
};

/* The endpoint's addresses must outlast it. `key` may be NULL. */
struct link *link_open(const struct endpoint *endpoint, const uint8_t *key,
                       struct link_calls calls);

/* Waits a moment for the receiver's first answer, and returns that. With none it is ACCEPTED. */
enum refusal link_greet(struct link *link);

void link_close(struct link *link);
const struct link_state *link_state(const struct link *link);

/* Copies a whole message, of `size` bytes at `data`. Returns false if there is no space.
 * `owner` is for on_settle(). */
bool link_add(struct link *link, const struct frame *message, enum urgency urgency, void *owner);

/* Does what it can without blocking. Returns the milliseconds until it should be called again. */
unsigned link_work(struct link *link);

/* Blocks for a moment or until there is something to do, and then does that. */
void link_wait(struct link *link);

/* Gives up the plain packets that have not begun to leave; or, with `all`, everything. */
void link_drop(struct link *link, bool all);
