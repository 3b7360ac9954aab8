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

  bool has_begun, is_open, has_events;
  uint64_t begin, end, time;
  size_t patch_at[ROLE_COUNT];
  size_t events_at;
  struct bits packet;
};

/* Ends the open packet and starts one with the context of the item's. Its times grow to hold its
 * events. */
void stream_start_packet(struct out_stream *stream, const struct ctfread_item *item, uint64_t begin,
                         uint64_t end);

void stream_add_event(struct out_stream *stream, struct out_class *event_class,
                      const struct ctfread_item *event, uint64_t time);

void stream_end_packet(struct out_stream *stream);

/* Ends the open packet, and leaves the stream zeroed. */
void stream_close(struct out_stream *stream);
