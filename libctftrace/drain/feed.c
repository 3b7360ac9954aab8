/* Turns what a buffer holds into pieces; see feed.h. */
#include "libctftrace/drain/feed.h"

#include <string.h>

#include "libctftrace/ctf/event_header.h"
#include "libctftrace/drain/calls.h"
#include "libctftrace/drain/clock.h"
#include "libctftrace/drain/stream.h"
#include "libctftrace/drain/usage.h"
#include "libctftrace/ring/catalog.h"
#include "libctftrace/ring/reader.h"

static bool is_ring(const struct feed *feed) {
  return feed->member && feed->ring < RING_LIMIT;
}

static struct ring *ring_of(const struct feed *feed) {
  return buffer_ring(feed->member->buffer, feed->ring);
}

static uint32_t generation_of(const struct feed *feed) {
  const struct trace *trace = &feed->drain->journal->trace;
  return feed->member && !is_ring(feed) ? trace->notes_generation : trace->generation;
}

void feed_settle(struct feed *feed) {
  const struct journal *journal = feed->drain->journal;
  struct saved_cursor *saved = feed->saved;
  uint64_t state = LOAD_ACQUIRE(saved->state), commits = state / 2;
  struct cursor proposed = saved->copy[!(state & 1)];
  bool counts = commits && proposed.generation == generation_of(feed) &&
                proposed.stream < smaller(journal->trace.stream_count, STREAM_LIMIT) &&
                stream_state(&journal->streams[proposed.stream])->commits >= commits;
  if (commits)
    STORE_RELEASE(saved->state, (state & 1) ^ counts);
  uint64_t packet = saved->copy[(state & 1) ^ counts].packet;
  if (is_ring(feed) && !feed->copy && LOAD(ring_of(feed)->tail) != packet)
    ring_release(ring_of(feed), packet);
}

static void store(struct feed *feed, uint64_t commits) {
  uint64_t current = LOAD(feed->saved->state) & 1;
  feed->saved->copy[!current] = feed->cursor;
  STORE_RELEASE(feed->saved->state, commits ? 2 * commits + current : !current);
}

void feed_propose(struct feed *feed, uint32_t stream, uint64_t commits) {
  feed->cursor.stream = stream;
  store(feed, commits);
}

void feed_save(struct feed *feed) {
  if (memcmp(&feed->cursor, &feed->saved->copy[LOAD(feed->saved->state) & 1],
             sizeof feed->cursor) != 0) {
    store(feed, 0);
    feed_settle(feed);
  }
}

void feed_open(struct feed *feed) {
  struct journal *journal = feed->drain->journal;
  struct buffer_header *header = feed->member ? feed->member->buffer->header : NULL;
  const struct ring_copy *copy = feed->copy;
  struct cursor *cursor = &feed->cursor;
  feed->saved = !header ? &journal->lost_cursor
                : feed->member->marks
                    ? &feed->member->marks->cursors[(uint16_t)(feed->ring - RING_OF_DESCRIPTORS)]
                : is_ring(feed)                     ? &ring_of(feed)->cursor
                : feed->ring == RING_OF_NOTES       ? &header->notes
                : feed->ring == RING_OF_DESCRIPTORS ? &header->descriptors
                : feed->ring == RING_OF_CALLS       ? &header->calls
                : feed->ring == RING_OF_HOLDINGS    ? &header->holdings
                : feed->ring == RING_OF_USAGE       ? &header->usage
                                                    : &header->life;
  feed_settle(feed);
  *cursor = feed->saved->copy[LOAD(feed->saved->state) & 1];
  /* A new trace needs the notes again. It gets a streaming ring from where the last one stopped. */
  if (cursor->generation != generation_of(feed) && (copy || !is_ring(feed))) {
    uint64_t first = copy ? copy->newest + 1 - copy->count : 0;
    bool counted_before = !copy && !journal->trace.snapshot;
    bool is_table = feed->ring == RING_OF_USAGE || feed->ring == RING_OF_DESCRIPTORS ||
                    feed->ring == RING_OF_HOLDINGS;
    *cursor = (struct cursor){.packet = first,
                              .first_packet = first,
                              .events_total = is_table ? cursor->events_total : 0,
                              .discarded = counted_before ? cursor->discarded : 0};
  }
  cursor->generation = generation_of(feed);
  feed->packets_lost = 0;
  if (!is_ring(feed)) {
    feed->discarded = !header                       ? journal->lost
                      : feed->ring == RING_OF_NOTES ? LOAD(header->discarded)
                                                    : 0;
    feed->limit = header && feed->ring == RING_OF_NOTES ? catalog_end(feed->member->buffer) : 0;
    if (feed->ring == RING_OF_DESCRIPTORS)
      descriptors_open(feed);
    return;
  }
  feed->discarded = copy ? copy->discarded : LOAD(ring_of(feed)->discarded);
  feed->limit = copy ? copy->newest + 1 : ring_packet_count(ring_of(feed));
  if (feed->limit - cursor->packet > feed->member->buffer->geometry.packet_slots) {
    feed->member->is_damaged = true;
    feed->limit = cursor->packet;
  }
}

static enum packet_state look(const struct feed *feed, struct ring_packet *packet,
                              const unsigned char **bytes) {
  const struct ring_copy *copy = feed->copy;
  uint64_t number = feed->cursor.packet;
  if (!copy) {
    enum packet_state state = ring_look(feed->member->buffer, feed->ring, number, packet);
    *bytes = state == PACKET_ABSENT ? NULL : ring_data(feed->member->buffer, feed->ring, packet);
    return state;
  }
  if (copy->newest - number >= copy->count)
    return PACKET_ABSENT;
  *packet = copy->packets[copy->newest - number];
  *bytes = copy->data + packet->begin;
  return number == copy->newest ? PACKET_OPEN : PACKET_CLOSED;
}

/* The part of a packet that the trace lacks. */
static bool take_rest(struct feed *feed, const struct ring_packet *packet,
                      const unsigned char *bytes) {
  struct cursor *cursor = &feed->cursor;
  struct piece *piece = &feed->piece;
  unsigned channel = LOAD(ring_of(feed)->channel) % CHANNEL_COUNT;
  uint64_t from = round_up(cursor->offset, channel & CHANNEL_ALIGNED ? 8 : 1);
  if (packet->size <= from || packet->events <= cursor->events)
    return false;
  piece->bytes = bytes + from;
  piece->size = packet->size - from;
  piece->events = packet->events - cursor->events;
  piece->stream_class = stream_class_id(channel, packet->large);
  uint64_t before = cursor->events ? cursor->time : packet->time_begin;
  piece->time_begin =
      smaller(event_header_read(piece->bytes, piece->size, piece->stream_class, before).time,
              packet->time_end);
  piece->lost_after = cursor->events || packet->dropped_within ? 0 : cursor->time;
  piece->time_end = cursor->time = packet->time_end;
  piece->tid = packet->tid;
  piece->cpu = packet->cpu;
  memcpy(piece->thread_name, packet->thread_name, sizeof piece->thread_name);
  piece->events_before = packet->events_before + cursor->events;
  piece->discarded = larger(packet->discarded, cursor->discarded);
  cursor->offset = packet->size;
  cursor->events = packet->events;
  cursor->events_total = packet->events_before + packet->events;
  return true;
}

static bool next_of_ring(struct feed *feed) {
  struct cursor *cursor = &feed->cursor;
  for (bool found = false; cursor->packet < feed->limit;) {
    struct ring_packet packet;
    const unsigned char *bytes;
    enum packet_state state = look(feed, &packet, &bytes);
    if (state == PACKET_ABSENT || (state == PACKET_OPEN && !feed->open_too))
      return false;
    if (state == PACKET_DAMAGED || feed->member->is_foreign) {
      feed->member->is_damaged = true;
      feed->packets_lost++;
    } else {
      found = take_rest(feed, &packet, bytes);
    }
    if (state == PACKET_OPEN) {
      feed->limit = cursor->packet;
    } else {
      cursor->packet++;
      cursor->offset = cursor->events = 0;
    }
    if (found)
      return true;
  }
  return false;
}

static bool take_text(struct feed *feed) {
  struct piece *piece = &feed->piece;
  piece->bytes = (const unsigned char *)feed->text->bytes;
  piece->size = feed->text->length;
  feed->cursor.time = piece->time_end;
  feed->cursor.events_total += piece->events;
  return piece->events;
}

/* Each note is a whole event of the state stream. */
static bool next_of_notes(struct feed *feed) {
  uint32_t limit = feed->drain->settings.packet_limit;
  struct piece *piece = &feed->piece;
  uint64_t next = feed->cursor.packet;
  for (struct record note; catalog_next(feed->member->buffer, feed->limit, &next, &note);
       feed->cursor.packet = next) {
    struct event_header header = event_header_read(note.bytes, note.size, STATE_STREAM, 0);
    if (note.kind != RECORD_NOTE || !header.size)
      continue;
    if (piece->events && feed->text->length + note.size > (limit ? limit : 65536))
      break;
    if (!piece->events++)
      piece->time_begin = header.time;
    piece->time_end = larger(header.time, piece->time_begin);
    text_add_bytes(feed->text, note.bytes, note.size);
  }
  return take_text(feed);
}

static bool next_of_descriptors(struct feed *feed) {
  descriptors_next(feed);
  return take_text(feed);
}

static bool next_of_holdings(struct feed *feed) {
  holdings_next(feed);
  return take_text(feed);
}

static void add_string(struct text *text, const char *shared, size_t size) {
  size_t start = text->length;
  text_add_bytes(text, shared, strnlen(shared, size));
  if (!text->failed)
    text_cut(text, start + strlen(text->bytes + start));
  text_add_bytes(text, "", 1);
}

/* The fields are as metadata_state_stream() declares them. */
static bool next_of_life(struct feed *feed) {
  const struct buffer_header *header = feed->member->buffer->header;
  const struct process_info *process = &header->process;
  struct text *text = feed->text;
  bool is_end = feed->cursor.packet;
  if (!feed->drain->journal->trace.is_tree || feed->cursor.packet > 1 ||
      (is_end && !feed->member->has_ended))
    return false;
  uint64_t time = larger(process->start_time, is_end ? header->end_time : 0);
  text_add_bytes(text, &(uint8_t){is_end ? STATE_PROCESS_END : STATE_PROCESS}, 1);
  text_add_bytes(text, &time, sizeof time);
  if (is_end) {
    add_string(text, header->ending_cause, sizeof header->ending_cause);
  } else {
    text_add_bytes(text, &process->ppid, sizeof process->ppid);
    text_add_bytes(text, &(uint8_t){!!process->forked}, 1);
    add_id(text, process->id);
    text_add_bytes(text, "", 1);
    add_string(text, process->name, sizeof process->name);
    add_string(text, process->command, sizeof process->command);
    add_string(text, process->cwd, sizeof process->cwd);
    add_string(text, process->hostname, sizeof process->hostname);
    text_add_bytes(text, (uint32_t[]){process->parent, process->previous}, 8);
  }
  feed->cursor.packet++;
  feed->piece.events = 1;
  feed->piece.time_begin = feed->piece.time_end = time;
  return take_text(feed);
}

static bool next_of_calls(struct feed *feed) {
  calls_next(feed->drain, feed->member, &feed->cursor.packet, &feed->piece, feed->text);
  return take_text(feed);
}

/* It suits the state's other events, so as to need no stream of its own. A crash stays the last. */
static uint64_t time_for_usage(const struct feed *feed) {
  struct drain *drain = feed->drain;
  const struct buffer_header *header = feed->member->buffer->header;
  bool is_over = feed->member->has_ended || LOAD_ACQUIRE(header->ending);
  if (drain->settings.flight || (is_over && !drain->journal->trace.is_tree))
    return time_before_last_event(feed->member->buffer);
  return is_over ? header->end_time : drain_now(drain);
}

static bool next_of_usage(struct feed *feed) {
  usage_next(feed->drain, feed->member, time_for_usage(feed), &feed->cursor, &feed->piece,
             feed->text);
  return take_text(feed);
}

bool feed_next(struct feed *feed) {
  const struct member *member = feed->member;
  const struct process_info *process = member ? &member->buffer->header->process : NULL;
  struct cursor *cursor = &feed->cursor;
  struct piece *piece = &feed->piece;
  uint64_t time =
      larger(cursor->time, member ? process->start_time : feed->drain->clock.origin.ticks);
  *piece = (struct piece){.stream_class = STATE_STREAM,
                          .time_begin = time,
                          .time_end = time,
                          .process = member ? member->serial : 0,
                          .pid = member ? process->pid : 0,
                          .tid = member ? process->pid : 0,
                          .ring = feed->ring,
                          .events_before = cursor->events_total,
                          .discarded = cursor->discarded,
                          .waited_ns = is_ring(feed) ? LOAD(ring_of(feed)->waited_ns) : 0};
  if (member && !is_ring(feed))
    text_cut(feed->text, 0);
  bool found = member && (is_ring(feed)                       ? next_of_ring(feed)
                          : feed->ring == RING_OF_NOTES       ? next_of_notes(feed)
                          : feed->ring == RING_OF_DESCRIPTORS ? next_of_descriptors(feed)
                          : feed->ring == RING_OF_CALLS       ? next_of_calls(feed)
                          : feed->ring == RING_OF_HOLDINGS    ? next_of_holdings(feed)
                          : feed->ring == RING_OF_USAGE       ? next_of_usage(feed)
                                                              : next_of_life(feed));
  if (!found && feed->open_too) {
    piece->discarded = larger(feed->discarded, cursor->discarded);
    found = piece->discarded > cursor->discarded || feed->packets_lost;
  }
  if (!found)
    return false;
  piece->lost = piece->discarded - cursor->discarded;
  piece->packets_lost = feed->packets_lost;
  cursor->discarded = piece->discarded;
  feed->packets_lost = 0;
  return true;
}

uint64_t member_owes(struct drain *drain, struct member *member, uint64_t *waiting) {
  uint64_t owed = 0;
  for (uint32_t i = 0, rings = buffer_ring_count(member->buffer); i <= rings; i++) {
    struct feed feed = {.drain = drain, .member = member, .ring = i < rings ? i : RING_OF_NOTES};
    struct ring_packet last;
    feed_open(&feed);
    owed += feed.discarded - smaller(feed.discarded, feed.cursor.discarded);
    if (i == rings || !feed.limit ||
        ring_look(member->buffer, i, feed.limit - 1, &last) == PACKET_DAMAGED)
      continue;
    uint64_t written = last.events_before + last.events;
    uint64_t left = written - smaller(written, feed.cursor.events_total);
    owed += left;
    *waiting += left;
  }
  return owed;
}
