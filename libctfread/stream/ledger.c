/* Gives each event and each loss of a recording once. Since version 2 a packet names the ring that
 * its events come from and their indexes there, so a repeat is known in whatever file it stands. */
#include <inttypes.h>
#include <stdio.h>

#include "libctfread/stream/cursor.h"
#include "libctfread/stream/ranges.h"

/* What has been given of one ring, or of one stream. */
struct ledger {
  size_t index;
  struct ranges given; /* A ring's events, or a stream's packets. */
  struct ranges discarded;
  uint64_t waited_ns;
  bool begun;     /* The turn of one of its packets has come... */
  uint64_t next;  /* ...and they reach up to this event... */
  int64_t end_ns; /* ...and this time. */
};

static struct ledger *ledger_named(struct ctfread *reader, const void *owner, const char *name) {
  struct ledger *ledger = names_find(&reader->names, owner, name);
  if (ledger || !(ledger = reader_take(reader, sizeof *ledger)))
    return ledger;
  ledger->index = reader->ledgers.count;
  bool added = list_add(reader, &reader->ledgers, ledger) &&
               reader_name(reader, owner, reader_text(reader, "%s", name), ledger);
  return added ? ledger : NULL;
}

void ledgers_clear(struct ctfread *reader) {
  for (size_t i = 0; i < reader->ledgers.count; i++) {
    struct ledger *ledger = reader->ledgers.items[i];
    ranges_clear(&ledger->given);
    ranges_clear(&ledger->discarded);
    *ledger = (struct ledger){.index = i};
  }
  reader->waited_ns = 0;
}

static bool find_ledgers(struct cursor *cursor) {
  const struct ctfread_trace *trace = cursor_file(cursor)->trace;
  const struct packet *packet = &cursor->head.packet;
  char name[96];
  if (!cursor->stream_ledger) {
    uint64_t uuid[2];
    memcpy(uuid, trace->model->uuid, sizeof uuid);
    sprintf(name, "stream %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64, uuid[0], uuid[1],
            packet->stream->id, packet->value[ROLE_STREAM_INSTANCE]);
    cursor->stream_ledger = ledger_named(cursor->reader, trace->recording, name);
  }
  sprintf(name, "ring %" PRIx64 " %" PRIx64, cursor->origin[ORIGIN_PROCESS],
          cursor->origin[ORIGIN_RING]);
  cursor->ring_ledger =
      cursor->stream_ledger ? ledger_named(cursor->reader, trace->recording, name) : NULL;
  return cursor->ring_ledger;
}

static uint64_t add(const struct cursor *cursor, struct ranges *set, uint64_t from, uint64_t to) {
  return ranges_add(set, from, to, &cursor->reader->out_of_memory);
}

static bool is_state(const struct cursor *cursor) {
  return cursor->stream_class->id == STATE_STREAM;
}

void ledger_note_packet(struct cursor *cursor, bool is_first) {
  cursor->ring_ledger = NULL;
  if (!cursor->keeps_ledger || !cursor->stream_class->has_origin || !find_ledgers(cursor))
    return;
  struct ledger *ring = cursor->ring_ledger;
  /* At one time, a stack comes before the event that names it. */
  cursor->rank = is_state(cursor) ? ring->index : SIZE_MAX / 2 + ring->index;
  uint64_t sequence = cursor->head.packet.value[ROLE_SEQUENCE];
  add(cursor, &cursor->stream_ledger->given, sequence, sequence + 1);
  if (cursor->origin[ORIGIN_WAITED] > ring->waited_ns) {
    cursor->reader->waited_ns += cursor->origin[ORIGIN_WAITED] - ring->waited_ns;
    ring->waited_ns = cursor->origin[ORIGIN_WAITED];
  }
  /* A later copy may count these again, as the first losses that its own stream knows of. */
  if (cursor->packet_end_ns < cursor->begin_ns) {
    add(cursor, &ring->discarded, 0, cursor->origin[ORIGIN_DISCARDED]);
    add(cursor, &cursor->stream_ledger->discarded, 0, cursor->head.packet.value[ROLE_DISCARDED]);
  }
  /* A snapshot's stream may start late because the files before were read in another snapshot. */
  if (is_first && sequence && !cursor_file(cursor)->trace->is_snapshot && !is_state(cursor) &&
      not_kept(cursor, sequence, 0))
    cursor->due |= DUE_LATE_START;
}

bool ledger_enter_packet(struct cursor *cursor) {
  struct ledger *ring = cursor->ring_ledger;
  uint64_t from = cursor->origin[ORIGIN_BEFORE], to = from + cursor->origin[ORIGIN_COUNT];
  if (!ring || from >= to)
    return true;
  enum overlap overlap = ranges_overlap(&ring->given, from, to);
  if (overlap == OVERLAP_ALL)
    return false;
  /* Cursors enter packets ahead of their turn. Of a note's copies the earliest must be the one that
   * is given, and a packet that is cut off leaves its last events to a whole copy. */
  if (overlap == OVERLAP_SOME || is_state(cursor) || cursor->cut_off)
    cursor->events_known = EVENTS_IN_DOUBT;
  else
    add(cursor, &ring->given, from, to);
  if (!is_state(cursor))
    cursor->due |= DUE_GAP;
  return true;
}

bool ledger_is_new_event(struct cursor *cursor) {
  uint64_t end = cursor->origin[ORIGIN_BEFORE] + cursor->events_read;
  return !cursor->ring_ledger || add(cursor, &cursor->ring_ledger->given, end - 1, end);
}

/* Each snapshot pools the rings anew, so there only a ring's own total tells a repeat. */
static uint64_t new_discarded(struct cursor *cursor, uint64_t count) {
  struct ledger *ledger = cursor->stream_ledger;
  uint64_t total = cursor->head.packet.value[ROLE_DISCARDED];
  if (cursor_file(cursor)->trace->is_snapshot) {
    ledger = cursor->ring_ledger;
    total = cursor->origin[ORIGIN_DISCARDED] ?: cursor->origin[ORIGIN_PROCESS] ? 0 : count;
  }
  return add(cursor, &ledger->discarded, count < total ? total - count : 0, total);
}

static bool has_gap_before(struct cursor *cursor) {
  struct ledger *ring = cursor->ring_ledger;
  struct ctfread_item *gap = &cursor->item;
  uint64_t from = cursor->origin[ORIGIN_BEFORE], to = from + cursor->origin[ORIGIN_COUNT];
  bool found = from > ring->next;
  gap->count = from - ring->next;
  gap->time_ns = ring->begun ? ring->end_ns : INT64_MIN;
  if (to > ring->next) {
    ring->next = to;
    ring->end_ns = cursor->packet_end_ns;
  }
  ring->begun = true;
  return found;
}

bool ledger_settle(struct cursor *cursor) {
  struct ctfread_item *item = &cursor->item;
  const struct ledger *ring = cursor->ring_ledger;
  struct ranges *packets = &cursor->stream_ledger->given;
  uint64_t sequence = cursor->head.packet.value[ROLE_SEQUENCE];
  bool gives_gaps =
      (cursor->reader->flags & (CTFREAD_WITH_GAPS | CTFREAD_BY_STREAM)) == CTFREAD_WITH_GAPS;
  switch (cursor->at_hand) {
  case DUE_LOST:
    return (item->count = add(cursor, packets, sequence - item->count, sequence));
  case DUE_DISCARDED:
    if (ring->begun && ring->end_ns < item->time_ns)
      item->time_ns = ring->end_ns;
    return (item->count = new_discarded(cursor, item->count));
  case DUE_LATE_START:
    item->count = 0;
    item->time_ns = INT64_MIN;
    return gives_gaps && add(cursor, packets, 0, sequence);
  case DUE_GAP:
    return has_gap_before(cursor) && gives_gaps;
  default:
    return true;
  }
}
