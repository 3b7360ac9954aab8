/* The writing side of a ring: what the inline code leaves to the library. */
#pragma once

#include "libctftrace/ring/buffer.h"

/* Private to the thread that has the ring. */
struct ring_writer {
  struct open_packet {
    uint64_t *commit; /* NULL where there is none. */
    unsigned char *packet;
    uint64_t base;
    uint32_t room; /* As in struct ctftrace_thread. */
  } open;
  struct ring *ring;
  /* Copied from the buffer, which the next recording may remake while a write is under way. */
  struct buffer_header *header;
  struct budget *budget;
  struct geometry geometry;
  struct area mapping;
  unsigned char *data;
  uint32_t capacity, reserved; /* Bytes of data that are mapped, and that have memory. */
  uint32_t packet_limit;
  uint64_t slots_reserved;  /* The packets whose fields have memory. */
  uint32_t next, block_end; /* What is left of the current block, once the packet is closed. */
  uint32_t packet_end;
  uint32_t tid; /* Whose the open packet is. */
  bool flight, aligned, large;
  uint64_t packets, events, last_time; /* Of the closed packets. */

  /* While a snapshot waits to be copied, only half of the ring may be overwritten. */
  uint32_t snapshot_seen, blocks_since_snapshot;
  bool impatient; /* It has waited long enough for that. */

  /* The event between ring_begin() and ring_commit(). */
  uint64_t event_time, event_word, event_base;
  size_t event_end;

  uint64_t used_until[]; /* For each block: 1 + the number of the last packet in it. */
};

/* Whose events a packet holds. */
struct packet_owner {
  uint32_t tid, cpu;
  char name[16];
};

/* Adds a ring to the buffer; for one thread at a time. NULL where there is no room. */
struct ring_writer *ring_writer_create(struct buffer *buffer, unsigned channel,
                                       uint32_t packet_limit);
/* Lets go of the ring's memory, but leaves something there for a write that is under way. */
void ring_writer_retire(struct ring_writer *writer);
void ring_writer_free(struct ring_writer *writer);
void ring_reserve_all(struct ring_writer *writer);

/* The most that a header and the padding around it take. */
enum { EVENT_OVERHEAD = 32 };

static inline size_t ring_event_limit(const struct ring_writer *writer) {
  return (size_t)writer->geometry.block_size * (writer->capacity / writer->geometry.block_size / 2);
}

/* Whether the open packet has room for an event of `size` bytes after its header. */
static inline bool ring_has_room(const struct ring_writer *writer, size_t size) {
  return writer->open.commit &&
         word_bytes(LOAD(writer->ring->commit)) + size + EVENT_OVERHEAD <= writer->open.room;
}

/* What the open packet's commit word counts from. A jump out of ring_commit() may leave
 * `open.base` behind, but never this. */
static inline uint64_t ring_base(const struct ring_writer *writer) {
  return LOAD(writer->ring->base[!!(LOAD(writer->ring->commit) & WORD_BASE_BIT)]);
}

/* The short header of the open packet: its size, and the id that announces the extended one. */
static inline unsigned ring_header_size(const struct ring_writer *writer) {
  return writer->large ? 6 : 4;
}
static inline uint32_t ring_id_limit(const struct ring_writer *writer) {
  return writer->large ? 65535 : 31;
}

/* The next three change packets, and must not be interrupted: block signals around them. */

/* Tries to make that room by giving the open packet more memory. */
bool ring_extend(struct ring_writer *writer, size_t size);
void ring_close_packet(struct ring_writer *writer);
/* False where the drain has to go first. */
bool ring_open_packet(struct ring_writer *writer, size_t size, bool large, uint64_t now,
                      const struct packet_owner *owner);

/* Renames the thread in the open packet. */
void ring_rename(struct ring_writer *writer, const char name[16]);
/* Gives the inline code the open packet; its `id_limit` is left for the caller to set last. */
void ring_export(const struct ring_writer *writer, struct ctftrace_thread *to);

/* Whether the drain has a reason to wake. */
bool ring_needs_drain(const struct ring_writer *writer);
/* Sleeps until `ring->progress` is no longer `seen`, for at most that long. */
void ring_wait(struct ring_writer *writer, uint32_t seen, uint64_t timeout_ns);

/* Writes an event's header, and returns where the rest goes. Nothing counts until ring_commit(). */
unsigned char *ring_begin(struct ring_writer *writer, uint32_t id, uint64_t now);
/* Returns false where the event is too large for the commit word: then call
 * ring_close_with_event(). */
bool ring_commit(struct ring_writer *writer, const unsigned char *end);
void ring_close_with_event(struct ring_writer *writer);
