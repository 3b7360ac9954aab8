/* Merges the pieces of many rings by time; see merge.h. */
#include "libctftrace/drain/merge.h"

#include <errno.h>
#include <string.h>

#include "common/base/heap.h"
#include "common/base/sys.h"
#include "libctftrace/ctf/description.h"
#include "libctftrace/ctf/event_header.h"
#include "libctftrace/drain/classes.h"
#include "libctftrace/drain/describe.h"
#include "libctftrace/drain/stream.h"

enum { BATCHES = 128 }; /* In one round over all rings. */

struct entry {
  struct feed feed;
  struct cursor taken; /* After the last piece that is in the batch. */
  struct text text;
};

int batch_add(struct feed *feed) {
  struct text *batch = &feed->drain->batches[feed->piece.stream_class];
  struct entry entry = {.feed = *feed, .taken = feed->cursor};
  if (feed->ring >= RING_LIMIT) {
    text_add_bytes(&entry.text, feed->piece.bytes, feed->piece.size);
    entry.feed.piece.bytes = (const unsigned char *)entry.text.bytes;
  }
  if (!entry.text.failed)
    text_add_bytes(batch, &entry, sizeof entry);
  if (entry.text.failed || batch->failed) {
    text_free(&entry.text);
    return -ENOMEM;
  }
  ADD(feed->member->pins, 1);
  feed->member->batched++;
  return 0;
}

static size_t string_size(const unsigned char *at, size_t from, size_t size) {
  return from < size ? strnlen((const char *)at + from, size - from) + 1 : 1;
}

/* The sizes are as metadata_state_stream() declares them. */
static size_t state_event_size(const struct piece *piece, struct event_header header) {
  size_t size = header.size;
  uint16_t frames = 0;
  if (header.id == STATE_STACK && size + 6 <= piece->size)
    memcpy(&frames, piece->bytes + size + 4, sizeof frames);
  if (header.id == STATE_STACK)
    return size + 6 + 8 * (size_t)frames;
  if (header.id == STATE_RULES)
    return size + string_size(piece->bytes, size, piece->size);
  if (header.id == STATE_DESCRIPTOR)
    return size + 25 + string_size(piece->bytes, size + 25, piece->size);
  if (header.id == STATE_SAMPLING)
    return size + 4;
  if (header.id == STATE_USAGE)
    return size + sizeof(struct resources);
  if (header.id == STATE_THREAD_USAGE)
    return size + sizeof(struct thread_usage);
  if (header.id == STATE_COPY || header.id == STATE_NEW_THREAD)
    return size + 8;
  if (header.id == STATE_HEAP_SAMPLING)
    return size + 4;
  if (header.id == STATE_HOLDINGS || header.id == STATE_HOLDING)
    return size + (header.id == STATE_HOLDING ? HOLDING_EVENT_SIZE : HOLDINGS_EVENT_SIZE);
  if (header.id != STATE_MODULE)
    return piece->size; /* The others come one to a piece. */
  size += 24;
  size += string_size(piece->bytes, size, piece->size);
  return size + string_size(piece->bytes, size, piece->size);
}

/* Of a piece's first event; more than the piece has where it is damaged. */
static size_t event_size(struct drain *drain, const struct piece *piece,
                         struct event_header header) {
  if (piece->stream_class == STATE_STREAM)
    return state_event_size(piece, header);
  const struct stored_class *class = class_with_id(drain, piece->stream_class / 2, header.id);
  if (!class)
    return SIZE_MAX;
  size_t start =
      round_up(header.size + context_size(drain->settings.context) + 4 * class->has_missing +
                   (class->places & PLACE_STACK ? 4 : 0) +
                   (class->places & PLACE_OPENED_AT ? 8 : 0) + HELD_SIZE * class->is_held +
                   (description_part(class->description) ? sizeof(uint64_t) : 0),
               description_alignment(class->description));
  size_t payload =
      start <= piece->size
          ? description_payload_size(class->description, piece->bytes + start, piece->size - start)
          : SIZE_MAX;
  return payload == SIZE_MAX ? SIZE_MAX : start + payload;
}

/* Takes the events up to a time, and at least one, off the front of `rest`. */
static struct piece split(struct drain *drain, struct piece *rest, uint64_t until) {
  struct piece front = *rest;
  unsigned alignment =
      rest->stream_class != STATE_STREAM && rest->stream_class / 2 & CHANNEL_ALIGNED ? 8 : 1;
  rest->lost = rest->packets_lost = 0;
  if (rest->time_end <= until || rest->events == 1) {
    rest->events = 0;
    return front;
  }
  front.size = front.events = 0;
  front.time_end = front.time_begin;
  while (rest->events) {
    struct event_header header =
        event_header_read(rest->bytes, rest->size, rest->stream_class, front.time_end);
    if (front.events && header.size && header.time > until) {
      rest->time_begin = header.time;
      break;
    }
    size_t size = header.size ? event_size(drain, rest, header) : SIZE_MAX;
    if (size > rest->size) {
      front.packets_lost++;
      rest->events = 0;
      break;
    }
    front.size = rest->bytes - front.bytes + size;
    front.events++;
    front.time_end = header.time;
    size = smaller(round_up(size, alignment), rest->size);
    rest->bytes += size;
    rest->size -= size;
    rest->events--;
    rest->events_before++;
  }
  return front;
}

static bool starts_before(const void *a, const void *b) {
  return ((const struct entry *)a)->feed.piece.time_begin <
         ((const struct entry *)b)->feed.piece.time_begin;
}

/* A piece of another stream class is left for the next round. */
static bool advance(struct entry *entry, uint32_t class, int *error) {
  struct feed *feed = &entry->feed;
  feed->text = &entry->text;
  bool found = feed_next(feed);
  if (found && feed->piece.events && feed->piece.stream_class != class) {
    feed->member->is_behind = feed->drain->is_crowded = true;
    return false;
  }
  entry->taken = feed->cursor;
  if (found)
    *error = entry->text.failed ? -ENOMEM : describe_member(feed->drain, feed->member);
  return found;
}

static int merge(struct append *append, struct heap *heap) {
  int error = 0;
  while (heap->count && !error) {
    struct entry *first = heap->items[0];
    struct feed *feed = &first->feed;
    uint64_t until = UINT64_MAX;
    for (size_t i = 1; i <= 2 && i < heap->count; i++)
      until = smaller(until, ((struct entry *)heap->items[i])->feed.piece.time_begin);
    struct piece piece = split(append->drain, &feed->piece, until);
    error = append_piece(append, &piece);
    if (feed->piece.events || (!error && advance(first, append->state.class, &error)))
      heap_sink(heap, 0);
    else
      heap_pop(heap);
  }
  return error;
}

static int write_batch(struct drain *drain, struct entry *entries, size_t count) {
  struct heap heap = {pages_alloc(count * sizeof(void *)), count, starts_before};
  struct append append = {.drain = drain, .out = &drain->out};
  if (!heap.items)
    return -ENOMEM;
  for (size_t i = 0; i < count; i++)
    heap.items[i] = &entries[i];
  heap_build(&heap);
  int error =
      append_begin(&append, (struct stream_wish){&((struct entry *)heap.items[0])->feed.piece,
                                                 UINT32_MAX, false, true});
  if (!error) {
    error = merge(&append, &heap);
    for (struct entry *entry = entries; !error && entry < entries + count; entry++) {
      entry->feed.cursor = entry->taken;
      feed_propose(&entry->feed, append.index, append.state.commits + 1);
    }
    error = append_end(&append, error);
  }
  pages_free(heap.items, count * sizeof(void *));
  return error;
}

int batches_write(struct drain *drain, bool all) {
  uint64_t enough = larger(drain->ring_total + 2 * member_count(drain), 2 * BATCHES) / BATCHES;
  int failure = 0;
  for (struct text *batch = drain->batches; batch < drain->batches + STREAM_CLASSES; batch++) {
    struct entry *entries = (struct entry *)batch->bytes;
    size_t count = batch->length / sizeof *entries;
    if (!count || (!all && count < enough))
      continue;
    int error = write_batch(drain, entries, count);
    for (struct entry *entry = entries; entry < entries + count; entry++) {
      feed_settle(&entry->feed);
      entry->feed.member->is_behind |= error;
      entry->feed.member->batched--;
      ADD(entry->feed.member->pins, -1);
      text_free(&entry->text);
    }
    failure = failure ? failure : error;
    text_free(batch);
  }
  return failure;
}
