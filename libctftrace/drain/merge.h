/* Where more threads write at once than a trace may have streams, batches of them share one. Their
 * packets are cut between events, so that the stream stays in time order. */
#pragma once

#include "libctftrace/drain/feed.h"

/* Puts a feed, whose piece has yet to be written, into a batch, and pins its member. */
int batch_add(struct feed *feed);
/* Writes the batches that are large enough, or all. */
int batches_write(struct drain *drain, bool all);
