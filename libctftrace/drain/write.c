/* Writes feeds, each piece in the stream that suits it. */
#include "libctftrace/drain/write.h"

#include <errno.h>

#include "common/base/sys.h"
#include "libctftrace/drain/calls.h"
#include "libctftrace/drain/describe.h"
#include "libctftrace/drain/merge.h"
#include "libctftrace/drain/prune.h"
#include "libctftrace/drain/stream.h"
#include "libctftrace/drain/usage.h"
#include "libctftrace/ring/reader.h"
#include "libctftrace/session/requests.h"

static int write_piece(struct feed *feed, struct text *out) {
  struct member *member = feed->member;
  struct append append = {.drain = feed->drain, .out = out};
  bool may_own = member && !LOAD(member->has_ended) && feed->ring < RING_LIMIT;
  int error = append_begin(&append,
                           (struct stream_wish){&feed->piece, feed->cursor.stream, may_own, false});
  if (error)
    return error;
  feed_propose(feed, append.index, append.state.commits + 1);
  error = append_end(&append, append_piece(&append, &feed->piece));
  feed_settle(feed);
  if (!error && member)
    ADD(member->buffer->header->bytes_written, append.size);
  return error;
}

int feed_write(struct feed *feed, bool may_batch) {
  struct drain *drain = feed->drain;
  feed->text = &drain->notes;
  feed_open(feed);
  while (feed_next(feed)) {
    /* Only now is it known which classes the piece may hold. */
    int error = drain->notes.failed ? -ENOMEM
                : feed->member      ? describe_member(drain, feed->member)
                                    : describe(drain, false);
    if (!error && (error = write_piece(feed, &drain->out)) == -EBUSY && may_batch)
      return (error = batch_add(feed)) ? error : batches_write(drain, false);
    if (drain->notes.failed)
      text_free(&drain->notes);
    if (error)
      return error;
    if (!drain->settings.flight) /* A snapshot counts only once it has its name. */
      prune_if_due(drain);
  }
  feed_save(feed);
  return 0;
}

void drain_work(struct drain *drain, struct member *member, uint32_t ring, struct text *out) {
  struct feed feed = {.drain = drain, .member = member, .ring = ring};
  const struct buffer_header *header = member->buffer->header;
  int error = 0;
  bool is_done = false;
  feed_open(&feed);
  /* New classes and the size cap are the driver's business. */
  while (!error && !prune_is_due(drain) && !(is_done = !feed_next(&feed)) &&
         LOAD_ACQUIRE(header->class_records) == LOAD_ACQUIRE(member->classes_described))
    error = write_piece(&feed, out);
  if (is_done)
    feed_save(&feed);
  if (error == -EBUSY)
    STORE(drain->is_crowded, true);
  else if (error)
    STORE(drain->error, error);
  STORE_RELEASE(member->ring_is_queued[ring], 0);
  mark_wanted(drain->page, member->serial);
  ADD(member->pins, -1);
  ADD(drain->jobs, -1);
  wakeup_post(&drain->page->wakeup);
}

static bool has_full_packet(const struct member *member, uint32_t index) {
  const struct ring *ring = buffer_ring(member->buffer, index);
  return LOAD_ACQUIRE(ring->turn) / 2 > LOAD(ring->tail);
}

/* False where the driver has to write the ring itself. */
static bool submit(struct drain *drain, struct member *member, uint32_t ring) {
  if (!drain->pool || !has_full_packet(member, ring) || member->is_foreign ||
      describe_member(drain, member) ||
      (!member->ring_is_queued && !(member->ring_is_queued = pages_alloc(RING_LIMIT))))
    return false;
  if (!member->is_pooled)
    drain->pool->add(drain->pool, member);
  member->is_pooled = true;
  STORE(member->ring_is_queued[ring], 1);
  ADD(member->pins, 1);
  ADD(drain->jobs, 1);
  drain->pool->submit(drain->pool, member, ring);
  return true;
}

int member_write(struct drain *drain, struct member *member, struct write_order order) {
  uint32_t rings = buffer_ring_count(member->buffer);
  if (order.copies && rings < order.copy_count)
    return -ENOMEM;
  rings = order.copies ? order.copy_count : rings;
  drain->ring_total += rings - smaller(rings, member->ring_count);
  member->ring_count = rings;
  /* Notes come before the events that need them, for a reader that follows the trace. */
  int error = feed_write(&(struct feed){.drain = drain, .member = member, .ring = RING_OF_LIFE},
                         order.may_batch);
  if (!error)
    error = feed_write(
        &(struct feed){
            .drain = drain, .member = member, .ring = RING_OF_NOTES, .open_too = order.open_too},
        order.may_batch);
  for (uint32_t i = 0; i < rings && !error; i++) {
    if ((member->ring_is_queued && LOAD_ACQUIRE(member->ring_is_queued[i])) ||
        (!order.open_too && submit(drain, member, i)))
      member->is_behind = true;
    else if (order.open_too || has_full_packet(member, i))
      error = feed_write(&(struct feed){.drain = drain,
                                        .member = member,
                                        .ring = i,
                                        .open_too = order.open_too,
                                        .copy = order.copies ? &order.copies[i] : NULL},
                         order.may_batch);
  }
  if (!error && !order.copies && member->has_ended && !calls_observe(drain, member))
    error = -ENOMEM;
  if (!error && order.open_too)
    error = feed_write(&(struct feed){.drain = drain,
                                      .member = member,
                                      .ring = RING_OF_DESCRIPTORS,
                                      .copies = order.copies,
                                      .copy_count = order.copy_count},
                       order.may_batch);
  usage_keep_for_environment(drain, member);
  if (!error && order.open_too && usage_goes_in_events(drain, member))
    error = feed_write(&(struct feed){.drain = drain, .member = member, .ring = RING_OF_USAGE},
                       order.may_batch);
  if (!error && !order.copies && member->has_ended && !holdings_copy(drain, member))
    error = -ENOMEM;
  if (!error && member->listing)
    error = feed_write(&(struct feed){.drain = drain, .member = member, .ring = RING_OF_HOLDINGS},
                       order.may_batch);
  if (!error && member->look)
    error = feed_write(&(struct feed){.drain = drain, .member = member, .ring = RING_OF_CALLS},
                       order.may_batch);
  /* A ring that could not be mapped. */
  if (!error && !order.copies &&
      rings <
          smaller(LOAD(member->buffer->header->ring_count), member->buffer->geometry.ring_limit) &&
      buffer_ring_count(member->buffer) == rings)
    error = -ENOMEM;
  member->is_behind |= error;
  return error;
}

void write_last_word(struct drain *drain, uint64_t owed) {
  struct journal *journal = drain->journal;
  struct feed feed = {.drain = drain};
  feed_open(&feed);
  uint64_t total = journal->lost + owed, time = drain->clock.origin.ticks;
  struct piece piece = {.time_begin = time,
                        .time_end = time,
                        .discarded = total,
                        .lost = total - smaller(total, feed.cursor.discarded)};
  int error = piece.lost ? -ENOSPC : 0;
  if (error && !journal->trace.frequency && describe(drain, true))
    return;
  for (uint32_t i = 0, count = journal->trace.stream_count;
       error && i <= smaller(count, STREAM_LIMIT - 1); i++) {
    struct append append = {.drain = drain, .out = &drain->out, .is_last_word = true};
    if (i < count &&
        (journal->streams[i].use != STREAM_FREE || !stream_state(&journal->streams[i])->file_size))
      continue;
    if (!(error = append_begin(&append, (struct stream_wish){&piece, i, false, false})))
      error = append_end(&append, append_piece(&append, &piece));
  }
}
