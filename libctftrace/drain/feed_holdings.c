/* The feed of a member's holdings, which writes a copy of them as a listing. In the cursor,
 * `packet` is the listing's number, and `offset` how many of its events are written. */
#include "common/base/sys.h"
#include "libctftrace/drain/clock.h"
#include "libctftrace/drain/feed.h"
#include "libctftrace/ring/reader.h"

/* A whole stream needs no listing, as its events tell the same. */
static bool is_needed(const struct drain *drain, struct buffer *buffer) {
  const struct buffer_header *header = buffer->header;
  if (!drain->settings.heap_distance && !LOAD(header->holding_count) &&
      !LOAD(header->holdings_lost[HOLDING_MAPPING]))
    return false;
  return drain->settings.flight || drain->settings.max_size || LOAD(header->has_left_out) ||
         buffer_totals(buffer).discarded;
}

/* One that changes meanwhile is read again, and after that taken for freed. */
static void copy_holding(struct listing *listing, const struct holding *shared) {
  for (int attempt = 0; attempt < 3; attempt++) {
    uint32_t state = LOAD_ACQUIRE(shared->state);
    struct holding holding = {LOAD(shared->address), LOAD(shared->size), LOAD(shared->since),
                              LOAD(shared->stack), state % HOLDING_USES};
    __atomic_thread_fence(__ATOMIC_ACQUIRE); /* Pairs with the fence in set_state(). */
    if (LOAD(shared->state) != state)
      continue;
    /* A core dump may lack the table. */
    for (int kind = 0; !state && kind < HOLDING_KINDS; kind++)
      listing->lost[kind] |= 1;
    if (state && holding.state < HOLDING_KINDS)
      listing->holdings[listing->count++] = holding;
    return;
  }
}

bool holdings_copy(struct drain *drain, struct member *member) {
  struct buffer *buffer = member->buffer;
  struct buffer_header *header = buffer->header;
  if (member->listing || !is_needed(drain, buffer))
    return true;
  bool is_replaced = LOAD(header->ending) == ENDING_EXEC;
  uint32_t count = smaller(is_replaced ? 0 : LOAD_ACQUIRE(header->holding_count),
                           buffer->geometry.cells_size / sizeof(struct holding));
  size_t size = sizeof(struct listing) + count * sizeof(struct holding);
  struct holding *table = count ? buffer_map_table(buffer, TABLE_OF_HOLDINGS, NULL) : NULL;
  struct listing *listing = member->listing = table || !count ? pages_alloc(size) : NULL;
  if (listing) {
    *listing = (struct listing){.size = size, .number = ++header->listings};
    for (int kind = 0; kind < HOLDING_KINDS && !is_replaced; kind++)
      listing->lost[kind] = LOAD(header->holdings_lost[kind]);
    for (uint32_t i = 0; i < count; i++)
      copy_holding(listing, &table[i]);
    /* It comes after the notes of its stacks, and before a parent learns of the end. */
    bool is_over = member->has_ended || drain->is_late || LOAD(header->ending);
    uint64_t now = drain_now(drain);
    listing->time = is_over ? time_before_last_event(buffer) : now;
    for (uint32_t i = 0; i < listing->count; i++)
      listing->time = larger(listing->time, smaller(listing->holdings[i].since, now));
  }
  if (!buffer->whole)
    pages_free(table, buffer->geometry.cells_size);
  return listing;
}

/* The fields are as metadata_state_stream() declares them. */
void holdings_next(struct feed *feed) {
  const struct listing *listing = feed->member->listing;
  struct cursor *cursor = &feed->cursor;
  struct text *text = feed->text;
  if (!listing)
    return;
  if (cursor->packet != listing->number)
    cursor->offset = 0;
  cursor->packet = listing->number;
  feed->piece.time_begin = feed->piece.time_end = larger(listing->time, cursor->time);
  for (; cursor->offset <= listing->count && text->length < feed_piece_goal(feed);
       cursor->offset++, feed->piece.events++) {
    text_add_bytes(text, &(uint8_t){cursor->offset ? STATE_HOLDING : STATE_HOLDINGS}, 1);
    text_add_bytes(text, &feed->piece.time_end, 8);
    text_add_bytes(text, &listing->number, 4);
    if (!cursor->offset) {
      text_add_bytes(text, &listing->count, 4);
      text_add_bytes(text, &listing->lost[HOLDING_SAMPLE], 4);
      text_add_bytes(text, &listing->lost[HOLDING_MAPPING], 4);
      continue;
    }
    const struct holding *holding = &listing->holdings[cursor->offset - 1];
    text_add_bytes(text, &(uint8_t){holding->state}, 1);
    text_add_bytes(text, (uint64_t[]){holding->address, holding->size, holding->since}, 24);
    text_add_bytes(text, &holding->stack, 4);
  }
}
