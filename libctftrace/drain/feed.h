/* Reads one ring, or a process's notes, or its start and end, as pieces; and keeps the place. */
#pragma once

#include "libctftrace/drain/context.h"
#include "libctftrace/drain/piece.h"

/* A ring's newest packets, copied from under its writer. `begin` in each is an offset in `data`. */
struct ring_copy {
  struct ring_packet *packets; /* The newest first. */
  unsigned char *data;
  size_t size; /* Of the pages that hold both. */
  uint64_t newest, count, discarded;
};

struct feed {
  struct drain *drain;
  struct member *member; /* Mapped. NULL for the losses of buffers that were given up. */
  uint32_t ring;         /* Or one of the RING_OF_ numbers. */
  bool open_too;         /* Else only full packets. */
  const struct ring_copy *copy;
  struct text *text; /* Where events of the state stream are put together. */

  struct saved_cursor *saved;
  struct cursor cursor; /* After `piece`. */
  uint64_t limit, discarded, packets_lost;
  struct piece piece;

  /* For RING_OF_DESCRIPTORS. The caller sets the first two: the member's rings in a snapshot. */
  const struct ring_copy *copies;
  uint32_t copy_count;
  bool gives_open;
  uint64_t closed_from;
};

/* Call once the first six fields are set. It reads only the packets that are there now, so a busy
 * writer cannot hold the drain. */
void feed_open(struct feed *feed);
/* Sets `piece`; false at the end. */
bool feed_next(struct feed *feed);

/* Stores the cursor, to count once the stream has made that many commits. */
void feed_propose(struct feed *feed, uint32_t stream, uint64_t commits);
/* Makes a proposed cursor count, or drops it; and gives the ring's blocks back to the writer. */
void feed_settle(struct feed *feed);
/* Stores the cursor at once, where all pieces so far are committed. */
void feed_save(struct feed *feed);

/* Events and losses of a mapped member that the trace does not show. `*waiting` gains the former.
 */
uint64_t member_owes(struct drain *drain, struct member *member, uint64_t *waiting);

/* For the feeds of a buffer's tables: the size at which a piece is long enough; and a time a little
 * before the last event, so that a trace still ends with its crash. */
static inline size_t feed_piece_goal(const struct feed *feed) {
  return feed->drain->settings.packet_limit ? feed->drain->settings.packet_limit / 2 : 65536;
}
uint64_t time_before_last_event(struct buffer *buffer);

/* Shared by feed.c and feed_descriptors.c. The first runs once the cursor is loaded. The second
 * puts the next events into `text`, and their count and time into `piece`. */
void descriptors_open(struct feed *feed);
void descriptors_next(struct feed *feed);

/* feed_holdings.c. The copy is of a mapped member, at a snapshot or at its end; it fails where
 * memory is short. The second is as descriptors_next(). */
bool holdings_copy(struct drain *drain, struct member *member);
void holdings_next(struct feed *feed);
enum { HOLDINGS_EVENT_SIZE = 16, HOLDING_EVENT_SIZE = 33 }; /* After the header. */
