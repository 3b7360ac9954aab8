/* The reading side of a ring. Whatever the ring holds, these stay inside its mapping. */
#pragma once

#include "libctftrace/ring/buffer.h"

enum packet_state { PACKET_ABSENT, PACKET_OPEN, PACKET_CLOSED, PACKET_DAMAGED };

static inline struct ring *buffer_ring(const struct buffer *buffer, uint32_t index) {
  return (struct ring *)buffer->rings[index].bytes;
}

/* The packets that have been opened. */
uint64_t ring_packet_count(const struct ring *ring);

/* Packet `number`; an open one as far as it is committed. */
enum packet_state ring_look(const struct buffer *buffer, uint32_t index, uint64_t number,
                            struct ring_packet *packet);
const unsigned char *ring_data(const struct buffer *buffer, uint32_t index,
                               const struct ring_packet *packet);

/* Copies a packet's events from under a running writer; false if they were overwritten. */
bool ring_copy(const struct buffer *buffer, uint32_t index, uint64_t number,
               const struct ring_packet *packet, unsigned char *to);

/* Gives back the packets before `tail`, and wakes the writer if it waits. */
void ring_release(struct ring *ring, uint64_t tail);
void ring_wake(struct ring *ring);

/* Gives the memory of a ring back, where it is drained and has been idle since the last call.
 * Returns the bytes that no longer count against the budget. */
uint32_t ring_trim(const struct buffer *buffer, uint32_t index);

struct buffer_totals {
  uint64_t written, discarded, waited_ns;
  uint64_t held, capacity; /* Bytes of events that are in the rings and not in the trace. */
};
struct buffer_totals buffer_totals(struct buffer *buffer);
/* The time of the latest event in any ring, or 0. */
uint64_t buffer_last_time(struct buffer *buffer);
