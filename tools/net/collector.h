/* Turns the frames of any number of senders into traces: each stream's packets in order, once, and
 * after the metadata that they need. It knows no sockets and reads no clock. */
#pragma once

#include "tools/net/store.h"

/* Past this, the idlest trace is finished until more of it comes. */
enum { MAX_OPEN_TRACES = 512 };

struct collector;

struct collector_totals {
  uint64_t traces, packets, bytes;
  uint64_t lost;    /* The packets in the gaps of what was stored. */
  uint64_t refused; /* Packets that came whole, and that a fault or a limit kept out. */
};

/* It takes over the store. With `in_order` (TCP) no packet waits for an earlier one. */
struct collector *collector_open(struct store *store, bool in_order);

void collector_take(struct collector *collector, const struct frame *frame, uint64_t now_ms);

/* Stops waiting for what is overdue. Returns whether anything is left that may become so. */
bool collector_tick(struct collector *collector, uint64_t now_ms);

struct collector_totals collector_totals(const struct collector *collector);

/* Writes what is waiting, and finishes every trace. */
struct collector_totals collector_close(struct collector *collector);
