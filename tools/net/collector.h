/* Turns the frames of any number of senders into traces: each stream's packets in order, once, and
 * after the metadata that they need. It knows no sockets and reads no clock. */
#pragma once

#include "tools/net/store.h"

/* Past this, the idlest trace is finished until more of it comes. */
enum { MAX_OPEN_TRACES = 512 };

struct collector;

struct collector_totals {
  uint64_t traces, events, bytes;
  uint64_t lost;    /* Events that were sent and not stored, or that their sender dropped. */
  uint64_t refused; /* Packets that came whole, and that a fault or a limit kept out. */
};

/* It takes over the store. With `in_order` (TCP) no packet waits for an earlier one. */
struct collector *collector_open(struct store *store, bool in_order);

/* Returns false if the frame completes a message that is refused. */
bool collector_take(struct collector *collector, const struct frame *frame, uint64_t now_ms);

/* How many of the events that a FRAME_END reports have not come. False if the trace is closed. */
bool collector_missing(const struct collector *collector, const struct frame *end,
                       uint64_t *events);

/* Stops waiting for what is overdue. Returns whether anything is left that may become so. */
bool collector_tick(struct collector *collector, uint64_t now_ms);

/* Writes what is waiting, and lets go of every trace. */
struct collector_totals collector_close(struct collector *collector);
