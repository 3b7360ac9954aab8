/* Moves a member's pieces into streams. */
#pragma once

#include "libctftrace/drain/feed.h"

/* Opens a feed, and writes all of it. -EBUSY: it needs a batch, and those are only made where
 * `may_batch` is set: in a round over all members, which ends with batches_write(). */
int feed_write(struct feed *feed, bool may_batch);

/* The same for all that a mapped member has. `copies` is NULL but for a snapshot. */
struct write_order {
  bool open_too, may_batch;
  const struct ring_copy *copies;
  uint32_t copy_count;
};
int member_write(struct drain *drain, struct member *member, struct write_order order);

/* In a worker: writes a ring's full packets. `out` is that thread's scratch space. */
void drain_work(struct drain *drain, struct member *member, uint32_t ring, struct text *out);

/* The trace cannot take the events that are owed, but an empty packet that counts them usually
 * fits in the last block of some file. A recovery cuts it off again. */
void write_last_word(struct drain *drain, uint64_t owed);
