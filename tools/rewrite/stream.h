/* One stream of the output: makes packets of events, and appends them to a file. */
#pragma once

#include "libctfread/inside.h"
#include "tools/rewrite/encode.h"
#include "tools/rewrite/schema.h"

/* The caller sets the first part, in a zeroed one. Times are in the output's clock. */
struct out_stream {
  struct schema *schema;
  struct out_stream_class *stream_class;
  char *path; /* It owns this. It may change between packets. */
  uint64_t instance;
  uint64_t sequence, discarded; /* What the packet says when it ends. */
  bool takes_first_time;        /* The open packet is to begin with its first event. */
  uint64_t process;             /* In a merged trace. */

  bool has_begun, is_open;
  uint64_t begin, end, time;
  uint64_t first_index, events; /* Of the open packet: its first event's index in its ring. */
  size_t patch_at[GIVEN_COUNT];
  size_t events_at;
  struct bits packet;
};

/* Ends the open packet and starts one with the context of the item's. Its times grow to hold its
 * events. */
void stream_start_packet(struct out_stream *stream, const struct ctfread_item *item, uint64_t begin,
                         uint64_t end);

void stream_add_event(struct out_stream *stream, const struct ctfread_item *event, uint64_t time);

/* The same two for a stream that stands for none of the input. Its event is of its first class, and
 * has the values that `encoder` is given. */
void stream_start_own_packet(struct out_stream *stream, uint64_t time);
void stream_add_own_event(struct out_stream *stream, struct encoder *encoder);

void stream_end_packet(struct out_stream *stream);

/* Ends the open packet, and frees its memory. The stream may go on later. */
void stream_rest(struct out_stream *stream);

/* Ends the open packet, and leaves the stream zeroed. */
void stream_close(struct out_stream *stream);
