/* A folder of traces that came as messages: the receiver's, or the one for what a sender keeps. No
 * other code here touches the disk, or makes a name. */
#pragma once

#include "tools/net/wire.h"

/* What a receiver knows of a trace on its disk, from this run or an earlier one. */
struct stored_trace {
  uint8_t uuid[16];
  uint64_t generation; /* Of its metadata; 0 if an earlier run wrote that. */
  int marker;          /* The locked UNFINISHED_FILE while it is being written; else -1. */
  uint64_t events;     /* In its streams, unless an earlier run finished it. */
  uint64_t lost;       /* The events of it that this run's totals have as lost. */
  bool ended;          /* Its end has come. */
  char folder[];
};

/* What we need of a packet, in whichever byte order it is. */
struct packet_facts {
  uint64_t size, sequence, begin, end, discarded;
  uint32_t events; /* The program's: 0 in the state stream. */
  bool is_state;
};
/* False unless `size` bytes start a packet of that trace. */
bool packet_facts(const uint8_t *bytes, size_t size, const uint8_t uuid[16],
                  struct packet_facts *facts);

bool is_stream_name(const char *name);

struct store;

/* Makes the folder, and repairs what a killed run left there. NULL after a message. */
struct store *store_open(const char *path, uint64_t max_size);
void store_close(struct store *store);

/* NULL if it has no such trace. */
struct stored_trace *store_find(struct store *store, const uint8_t uuid[16]);

/* Starts a trace or replaces its metadata, from a whole message. False if that is refused. */
bool store_metadata(struct store *store, const struct frame *message);

/* Writes a file of clock corrections, from a whole message. */
bool store_clock(struct store *store, const struct frame *message);

/* Where a stream's file stands. All zeros while it has no packet. */
struct stream_end {
  uint64_t next_sequence, time, events;
  uint64_t whole_from; /* No packet is missing from this sequence number on. */
};
void stream_end_pass(struct stream_end *end, const struct packet_facts *packet);

/* Readies a stream for appending. */
struct stream_end store_resume(struct store *store, struct stored_trace *trace, const char *stream);

/* Appends all of a packet, or nothing. A stream's first packet pays for its last one, so that the
 * packets which a full store refuses show as a gap. */
enum packet_place { PLACE_FIRST, PLACE_MIDDLE, PLACE_LAST };
bool store_packet(struct store *store, struct stored_trace *trace, const char *stream,
                  const void *bytes, const struct packet_facts *facts, enum packet_place place);

/* All the events that a trace lacks, and the clock values between which they happened. */
struct losses {
  uint64_t events, begin, end;
  uint64_t packets_elsewhere; /* Not lost, but in another trace. They show as a gap. */
};
/* Widens the time range to hold that of more losses. */
void losses_widen(struct losses *losses, uint64_t begin, uint64_t end);

/* Raises the count in LOSS_FILE, for which a full store has space too. `tally` is the data of a
 * FRAME_TALLY, which gives the layout of the packets. */
enum { TALLY_MAX = 512 };
bool store_losses(struct store *store, struct stored_trace *trace, const void *tally, size_t size,
                  struct losses losses);

/* Lets go of a trace until more of it comes. Unless it has ended, UNFINISHED_FILE stays. */
void store_finish(struct store *store, struct stored_trace *trace);
