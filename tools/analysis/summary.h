/* What `info` counts in a trace. */
#pragma once

#include "ctfread.h"

struct counts {
  uint64_t events, packets, bytes, discarded, lost_packets;
};

struct stream_summary {
  const char *file; /* Its first; NULL if nothing of it was read. */
  struct counts counts;
};

struct trace_summary {
  const struct ctfread_trace *trace;
  uint64_t events;
};

struct name_summary {
  const char *name;
  uint64_t events;
};

struct summary {
  const struct ctfread *reader;
  struct counts total;
  bool has_time;
  int64_t first_ns, last_ns;
  uint64_t waited_ns; /* For the drain, by all threads. */
  uint64_t faults;    /* The caller counts these. */
  struct trace_summary *traces;
  struct stream_summary *streams;
  struct name_summary *names; /* The most frequent first. */
  size_t trace_count, stream_count, name_count;
};

/* The reader needs CTFREAD_WITH_PACKETS. */
void summary_start(struct summary *summary, const struct ctfread *reader);
void summary_take(struct summary *summary, const struct ctfread_item *item);
void summary_finish(struct summary *summary);
void summary_free(struct summary *summary);
