/* The receiver's folder. No other code of the receiver touches the disk, or makes a name. */
#pragma once

#include "tools/net/wire.h"

/* What a receiver knows of a trace on its disk, from this run or an earlier one. */
struct stored_trace {
  uint8_t uuid[16];
  uint32_t generation; /* Of its metadata; 0 if an earlier run wrote that. */
  int marker;          /* The locked UNFINISHED_FILE while it is being written; else -1. */
  bool ended;
  char folder[];
};

/* What we need of a packet, in whichever byte order it is. */
struct packet_facts {
  uint64_t size, sequence;
};
/* False unless `size` bytes start a packet of that trace. */
bool packet_facts(const uint8_t *bytes, size_t size, const uint8_t uuid[16],
                  struct packet_facts *facts);

bool is_stream_name(const char *name);

struct store;

/* Makes the folder, and finishes what a killed receiver left there, or exits with a message. */
struct store *store_open(const char *path, uint64_t max_size);
void store_close(struct store *store);

/* NULL if it has no such trace. */
struct stored_trace *store_find(struct store *store, const uint8_t uuid[16]);

/* Starts a trace or replaces its metadata, from a whole message. False if that is refused. */
bool store_metadata(struct store *store, const struct frame *message);

/* Readies a stream for appending. Gives the sequence number after its last packet, or false if it
 * has none. */
bool store_resume(struct store *store, struct stored_trace *trace, const char *stream,
                  uint64_t *next);

/* Appends all of a packet, or nothing. A stream's first packet pays for its last one, so that the
 * packets which a full store refuses show as a gap. */
enum packet_place { PLACE_FIRST, PLACE_MIDDLE, PLACE_LAST };
bool store_packet(struct store *store, struct stored_trace *trace, const char *stream,
                  const void *bytes, size_t size, enum packet_place place);

/* Marks a trace as complete, until more of it comes. */
void store_finish(struct store *store, struct stored_trace *trace);
