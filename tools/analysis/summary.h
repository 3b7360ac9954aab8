/* What `info` counts in a trace. */
#ifndef TOOLS_READ_SUMMARY_H
#define TOOLS_READ_SUMMARY_H

#include "tools/input/source.h"
#include "tools/util/output.h"

struct tally {
  uint64_t events, packets, bytes, discarded, lost_packets;
};

struct stream_summary {
  const char *file; /* Its first; NULL if nothing of it was read. */
  struct tally tally;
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
  struct tally total;
  bool has_time;
  int64_t first_ns, last_ns;
  uint64_t faults;
  struct trace_summary *traces;
  struct stream_summary *streams;
  struct name_summary *names; /* The most frequent first. */
  size_t trace_count, stream_count, name_count;
};

/* Reads all of a source that was opened with CTFREAD_WITH_PACKETS. */
void summarize(struct source *source, struct summary *summary);
void summary_free(struct summary *summary);

#endif
