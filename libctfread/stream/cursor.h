/* A place in a stream. It holds the stream's next item; of an event, only the header is decoded
 * until the event's turn comes. */
#pragma once

#include "libctfread/stream/head.h"

/* Items that are due before the next event, in this order. */
enum due {
  DUE_DAMAGE = 1,
  DUE_LOST = 2,
  DUE_DISCARDED = 4,
  DUE_LATE_START = 8,
  DUE_GAP = 16,
  DUE_PACKET = 32,
};

/* As `events_known`: each event of the packet has to be looked at. */
#define EVENTS_IN_DOUBT UINT64_MAX

/* What is remembered of the packet before. */
struct last_packet {
  bool known;
  const struct stream_file *file;
  uint64_t stream_id, instance, sequence, discarded, begin_cycles, end_cycles;
  int64_t end_ns;
};

/* How far earlier traces of the stream have come: the last packet that had events, and how many. */
struct reached {
  const struct ctfread_trace *trace;
  uint64_t sequence, begin_cycles, events;
};

struct cursor {
  struct ctfread_item item; /* First, so that an item leads back to its cursor. */
  struct decoder decoder;
  unsigned due;
  size_t rank; /* Of items of one time, the lowest comes first. */

  /* The packet at hand. Positions are those of the decoder. */
  const struct stream_class *stream_class;
  const struct short_header *short_header; /* If the event before had one. */
  uint64_t events_end;                     /* No event starts here or later; 0 between packets. */
  uint64_t events_read;                    /* In it so far. */
  uint64_t events_known; /* So many of its first events came in an earlier snapshot. */
  bool may_use_runs;
  bool is_in_heap;
  bool reports_time;              /* That an event breaks these bounds: */
  uint64_t latest_cycles;         /* none is to be later... */
  uint64_t earliest_cycles;       /* ...or earlier. */
  uint64_t event_at, event_clock; /* Where the event at hand starts, and the clock before it. */
  uint64_t missing_at;            /* CTF 1.6: where its missing_fields bitmap is, or 0. */
  int64_t begin_ns, end_ns;       /* The times that are wanted. */
  struct time_scale time_scale;
  struct frame_store header, *event;
  uint8_t *plain; /* Its unpacked bytes, if it was packed. */
  bool cut_off;   /* The file ends before its content does. */

  struct ctfread *reader;
  const struct stream *stream;
  size_t file_index;
  uint64_t next_offset; /* Of the next packet in that file. */
  bool seeking;         /* No packet within the wanted times has been met yet. */
  bool keeps_state;     /* Events before those times come as CTFREAD_STATE. */
  bool keeps_ledger;    /* It gives items to the caller, and is to give none twice. */
  bool is_scout;        /* It gives only the events that describe processes. */
  bool past_end;
  enum due at_hand;               /* Unless the item is an event. */
  uint64_t origin[ORIGIN_FIELDS]; /* Zeros where the stream has none. */
  struct ledger *stream_ledger, *ring_ledger;
  struct kept_packets *kept;
  struct window window;
  struct head head;
  struct last_packet last;
  struct reached reached;
  uint64_t lost, discarded;
  int64_t loss_begin_ns, packet_begin_ns, packet_end_ns;
  char *message;
};

/* packets.c */

void cursor_start(struct cursor *cursor, struct ctfread *reader, const struct stream *stream,
                  struct frame_store *event);
/* Lets go of its buffers. It keeps its place, and can go on if the files grow. */
void cursor_rest(struct cursor *cursor);
/* Enters the next packet or makes an item due; false at the end of the stream. */
bool cursor_next_packet(struct cursor *cursor);
/* Makes a CTFREAD_DAMAGE item due. */
void cursor_damage(struct cursor *cursor, uint64_t offset, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* losses.c: compares the packet just read with the one before. False if it is an old one again. */
bool cursor_account(struct cursor *cursor);
bool has_loose_bounds(const struct stream_class *stream);

/* kept.c: of the packets that are absent before this one and after that time, how many no other
 * trace of the recording has. */
uint64_t not_kept(struct cursor *cursor, uint64_t absent, uint64_t after_cycles);

/* ledger.c */

/* Of every packet that is met. `is_first` in its stream. */
void ledger_note_packet(struct cursor *cursor, bool is_first);
/* Of one whose events are wanted. False if they are all repeats. */
bool ledger_enter_packet(struct cursor *cursor);
/* Of an event that has been read, with EVENTS_IN_DOUBT. */
bool ledger_is_new_event(struct cursor *cursor);
/* Of any other item at its turn, with a `ring_ledger`. It leaves what is new, if anything is. */
bool ledger_settle(struct cursor *cursor);
void ledgers_clear(struct ctfread *reader);

/* events.c */

/* Moves to the next item; false at the end. */
bool cursor_advance(struct cursor *cursor);
/* Decodes the rest of the item. False if the caller is not to see it. */
bool cursor_complete(struct cursor *cursor);
/* ctfread_skip_valid(), for a cursor that is at an event and has no window. */
uint64_t cursor_skip_valid(struct cursor *cursor);

/* seek.c: moves to a packet near the first that may hold wanted times, and not after it. */
void cursor_seek(struct cursor *cursor);
/* Widens a span to hold the times of a stream's events, if it has any. `last_ns` may be NULL.
 * Returns false if it has none, and perhaps if all come after `*first_ns`. */
bool widen_to_stream(struct ctfread *reader, const struct stream *stream, int64_t *first_ns,
                     int64_t *last_ns);

static inline bool cursor_describes_process(const struct cursor *cursor) {
  return cursor->origin[ORIGIN_RING] == RING_OF_LIFE;
}

static inline const struct stream_file *cursor_file(const struct cursor *cursor) {
  return cursor->stream->files.items[cursor->file_index];
}

/* Steps that events.c and quick.h share */

#define RARELY(condition) __builtin_expect(!!(condition), 0)

struct short_values {
  uint64_t id, time, end;
};

/* The class of the event at `at`, if it has the usual header and that is in memory. */
static inline const struct ctfread_class *peek_short_header(const struct short_header *shape,
                                                            const struct decoder *d, uint64_t at,
                                                            struct short_values *found) {
  at = (at + shape->padding) & ~shape->padding;
  found->end = at + shape->bits;
  if (RARELY(found->end > d->limit))
    return NULL;
  const uint8_t *bytes = byte_at(d, at);
  found->id = load_little(bytes + shape->id.byte) >> shape->id.shift & shape->id.mask;
  found->time = load_little(bytes + shape->time.byte) >> shape->time.shift & shape->time.mask;
  return RARELY(found->id >= shape->id_count) ? NULL : shape->classes[found->id];
}

/* The values around its two numbers are still those that the plan left for the last such header. */
static inline void take_short_header(struct cursor *cursor, const struct short_header *shape,
                                     const struct short_values *found) {
  struct ctfread_value *values = cursor->header.values;
  cursor->decoder.at = found->end;
  values[shape->id.slot].u = found->id;
  values[shape->time.slot].u = found->time;
}

static inline void name_event(struct ctfread_item *item, const struct ctfread_class *event_class) {
  item->kind = CTFREAD_EVENT;
  item->event_class = event_class;
  item->name = event_class->name;
  item->class_index = event_class->index;
}

/* Of the event at hand, before it is counted. */
static inline bool is_surely_wanted(const struct cursor *cursor) {
  return cursor->events_read >= cursor->events_known && cursor->item.time_ns >= cursor->begin_ns &&
         cursor->item.time_ns <= cursor->end_ns;
}
