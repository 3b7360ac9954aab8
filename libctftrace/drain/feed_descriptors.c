/* The feed of a buffer's table of descriptors. It copies cells from under their writers, where the
 * events alone may not tell the names.
 *
 * A pass goes through the whole table. In the cursor, `offset` is the next cell plus 1, or 0
 * between passes; `packet` is when the last whole pass began, and `first_packet` when this one did;
 * `events` sums up the reasons that there were for the last pass that gave the open descriptors. */
#include <string.h>

#include "libctftrace/drain/calls.h"
#include "libctftrace/drain/clock.h"
#include "libctftrace/drain/feed.h"
#include "libctftrace/ring/cells.h"
#include "libctftrace/ring/reader.h"

uint64_t time_before_last_event(struct buffer *buffer) {
  enum { MARGIN_TICKS = 1024 };
  uint64_t last = buffer->header->process.start_time;
  for (uint32_t i = 0, rings = buffer_ring_count(buffer); i < rings; i++) {
    uint64_t count = ring_packet_count(buffer_ring(buffer, i));
    struct ring_packet packet;
    enum packet_state state = count ? ring_look(buffer, i, count - 1, &packet) : PACKET_ABSENT;
    if (state == PACKET_OPEN || state == PACKET_CLOSED)
      last = larger(last, packet.time_end - smaller(packet.time_end, MARGIN_TICKS));
  }
  return last;
}

/* A snapshot needs no descriptor that was closed before this time. */
static uint64_t first_needed(const struct feed *feed, bool has_gaps) {
  uint64_t first = feed->drain->copy_began;
  for (uint32_t i = 0; i < feed->copy_count; i++)
    has_gaps |= feed->copies[i].count <= feed->copies[i].newest && feed->copies[i].count;
  for (uint32_t i = 0; i < feed->copy_count && has_gaps; i++)
    if (feed->copies[i].count)
      first = smaller(first, feed->copies[i].packets[feed->copies[i].count - 1].time_begin);
  /* The oldest event may be a close, which is stamped after its descriptor has ended. */
  return has_gaps ? first - smaller(first, drain_frequency(feed->drain) / 100) : first;
}

/* No event has the peer of a connect that never returned. */
static bool ended_in_connect(const struct feed *feed) {
  const struct look *look = feed->member->has_ended ? feed->member->look : NULL;
  char name[DESCRIPTION_MAX_NAME];
  for (uint32_t i = 0; look && i < look->count; i++)
    if (class_name_of(feed->drain, look->waits[i].call.class, name) &&
        !strcmp(name, "libc_net:connect"))
      return true;
  return false;
}

void descriptors_open(struct feed *feed) {
  struct drain *drain = feed->drain;
  struct buffer *buffer = feed->member->buffer;
  const struct buffer_header *header = buffer->header;
  struct cursor *cursor = &feed->cursor;
  feed->limit = 0;
  if (!LOAD(header->uses_descriptors))
    return;
  uint64_t discarded = buffer_totals(buffer).discarded, now = drain_now(drain);
  bool has_gaps = LOAD(header->has_left_out) || discarded;
  uint32_t reasons = 1 + discarded + LOAD(header->rules_generation) + feed->member->flush_ticket +
                     feed->member->has_ended;
  if (feed->copies) {
    if (cursor->packet >= drain->copy_began && !cursor->offset)
      return;
    feed->closed_from = first_needed(feed, has_gaps || header->process.forked);
    feed->gives_open = true;
  } else {
    feed->closed_from = cursor->packet ? cursor->packet : LOAD(header->cells_read);
    feed->gives_open = cursor->events != reasons || cursor->offset;
    if (!has_gaps && !drain->settings.max_size && !ended_in_connect(feed))
      return;
  }
  if (!cursor->offset) {
    cursor->offset = 1;
    cursor->first_packet = larger(now, drain->copy_began);
    cursor->events = reasons;
  }
  cursor->time = larger(cursor->time, time_before_last_event(buffer));
  feed->limit = cells_count(buffer);
}

/* The fields are as metadata_state_stream() declares them. False if the cell changed meanwhile. */
static bool add_event(struct feed *feed, const struct cells *table, uint32_t index) {
  struct text *text = feed->text;
  struct descriptor_cell cell = cell_copy(table, index);
  uint32_t state = cell.state;
  bool is_open = cell_use(state) == CELL_OPEN;
  if (is_open ? !feed->gives_open
              : cell_use(state) != CELL_CLOSED || cell.until < feed->closed_from)
    return cell_is_unchanged(table, index, state) && cell_use(state) != CELL_BUSY;
  size_t start = text->length;
  uint64_t until = is_open ? larger(feed->cursor.first_packet, feed->cursor.time) : cell.until;
  text_add_bytes(text, &(uint8_t){STATE_DESCRIPTOR}, 1);
  text_add_bytes(text, &feed->cursor.time, 8);
  text_add_bytes(text, &cell.fd, 4);
  text_add_bytes(text, &cell.kind, 1);
  text_add_bytes(text, &(uint32_t){is_open ? 0 : cell.closed_by}, 4);
  text_add_bytes(text, &cell.since, 8);
  text_add_bytes(text, &(uint64_t){larger(until, cell.since)}, 8);
  if (cell_add_name(text, table, cell) && cell_is_unchanged(table, index, state)) {
    feed->piece.events++;
    return true;
  }
  text_cut(text, start);
  return false;
}

void descriptors_next(struct feed *feed) {
  struct buffer *buffer = feed->member->buffer;
  struct cursor *cursor = &feed->cursor;
  if (!feed->limit || !cursor->offset)
    return;
  struct cells table = cells_map(buffer, feed->limit);
  if (cursor->offset == 1 && feed->copies && !feed->member->has_ended) {
    text_add_bytes(feed->text, &(uint8_t){STATE_COPY}, 1);
    text_add_bytes(feed->text, (uint64_t[]){cursor->time, feed->drain->copy_began}, 16);
    feed->piece.events++;
  }
  for (; cursor->offset <= table.count && feed->text->length < feed_piece_goal(feed);
       cursor->offset++)
    for (int attempt = 0; attempt < 3 && !add_event(feed, &table, cursor->offset - 1);)
      attempt++;
  if (cursor->offset > table.count) {
    cursor->offset = 0;
    cursor->packet = cursor->first_packet;
    STORE(buffer->header->cells_read, cursor->packet);
  }
  feed->piece.time_begin = feed->piece.time_end = cursor->time;
  cells_unmap(buffer, &table);
}
