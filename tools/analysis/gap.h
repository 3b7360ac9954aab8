/* Inside the analysis: what a trace may lack of each process image, and when. survey.c finds that
 * out before the pass, since one thread's gap also spoils what the others did meanwhile. coverage.c
 * then tells each part of the analysis what it can no longer know. */
#pragma once

#include "common/format/ids.h"
#include "tools/analysis/sums.h"

/* What may be missing. */
enum {
  LACKS_DESCRIPTORS = 1 << 0, /* Calls that change a descriptor or the working directory. */
  LACKS_FREES = 1 << 1,
  LACKS_ALLOCATIONS = 1 << 2,
  LACKS_SCOPES = 1 << 3,  /* Of any thread. A ring's own gaps come with its packets. */
  LACKS_EVENTS = 1 << 4,  /* Any that the report would count. */
  LACKS_SAMPLES = 1 << 5, /* Where the heap is sampled, the survey makes LACKS_HEAP of this. */
  LACKS_MAPPINGS = 1 << 6,
  LACKS_WAITS = 1 << 7,      /* Calls that can wait, left out by rules. */
  LACKS_TRANSFERS = 1 << 8,  /* Reads or writes. */
  LACKS_SINCE_COPY = 1 << 9, /* Marks the gap from the start of the last snapshot on. */
  LACKS_HEAP = LACKS_FREES | LACKS_ALLOCATIONS,
  LACKS_CALLS = LACKS_DESCRIPTORS | LACKS_HEAP | LACKS_SAMPLES | LACKS_MAPPINGS | LACKS_EVENTS |
                LACKS_TRANSFERS,
};

/* The events at its two ends are there. */
struct gap {
  int64_t begin_ns, end_ns;
  unsigned lacks;
};

/* A time in which a descriptor surely had a name, by the tracer's own table. It is in cycles, as
 * each snapshot turns those into slightly other times. */
struct lifetime {
  uint64_t since, until;
  struct file *file;
  int32_t fd;
  uint32_t closed_by; /* A thread's id; 0 if it was still open. */
  bool is_inherited;
};

/* The newest listing of what the image holds, by the tracer's own table. */
struct last_listing {
  uint64_t number, count; /* `count`: the holdings that it announces, plus 1. */
  uint64_t seen;          /* Its events that are in the trace. */
  int64_t time_ns;
  bool has_mappings;
  uint32_t lost[HOLDING_KINDS];    /* The table had no room for them. */
  bool gives_leaks[HOLDING_KINDS]; /* In place of the events, which have gaps. */
};

struct coverage {
  const struct ctfread_trace *trace;
  struct gap *gaps;           /* By their beginnings. */
  struct lifetime *lifetimes; /* By descriptor, and then by time. */
  size_t gap_count, gap_capacity, lifetime_count, lifetime_capacity;

  uint32_t heap_distance;
  struct last_listing listing;
  bool lacks_waits;          /* In any gap. */
  struct image_usage *usage; /* Of usage.c; may be NULL. */

  size_t next_gap;
  int64_t descriptors_from_ns, frees_from_ns, mappings_from_ns; /* When each is whole again. */
};
