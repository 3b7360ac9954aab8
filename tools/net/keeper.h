/* Writes what a sender could not deliver to local traces, one for each trace that it sends. Such a
 * trace has a UUID and sequence numbers of its own; readers know its events by their ring index. */
#pragma once

#include "libctftrace/ring/settings.h"
#include "tools/net/state_log.h"
#include "tools/net/store.h"
#include "tools/pack/drained.h"

struct keeper {
  /* The caller sets these. output_prepare() gets the first two once something must be kept. */
  struct settings *settings;
  const char *program;
  struct repacking repacking;
  struct frame clock; /* The newest FRAME_CLOCK, if there is one. It owns its data. */

  struct store *store; /* NULL while nothing is kept. */
  bool has_tried, has_trace;
  struct text bytes;
};

struct kept_trace {
  const struct frame *metadata; /* The sender's newest. */
  struct state_log state;
  struct stored_trace *stored; /* NULL while nothing of it is kept. */
  uint64_t generation;         /* Of the metadata that was last written, */
  uint32_t streams;            /* and a bit for each stream class that it had packets of then. */
  struct dict files;           /* By name. */
};

void kept_trace_init(struct kept_trace *trace, const struct frame *metadata);

/* Writes a packet that has events, after the state that has been logged. A packet of state must
 * be in that log. Returns false if it could not be kept. */
bool keeper_take(struct keeper *keeper, struct kept_trace *trace, const struct frame *packet);

/* Takes a FRAME_CLOCK. */
void keeper_set_clock(struct keeper *keeper, const struct frame *clock);

/* Finishes and frees the trace. `losses` are those that the receiver's trace does not count. */
void keeper_end(struct keeper *keeper, struct kept_trace *trace, struct losses losses);

void keeper_close(struct keeper *keeper);

/* Lays out the data of a FRAME_TALLY for a trace with this packer, and returns its size. */
size_t tally_write(const uint8_t uuid[16], const struct packer *packer, struct losses losses,
                   uint8_t out[TALLY_MAX]);
