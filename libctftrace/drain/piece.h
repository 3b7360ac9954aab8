/* What the drain moves: a run of events from one thread, which becomes one packet. */
#pragma once

#include "libctftrace/ring/layout.h"

struct piece {
  const unsigned char *bytes;
  uint32_t size, events; /* With no events, it only counts losses. */
  uint32_t stream_class;
  uint64_t time_begin, time_end; /* Of its first and its last event. */
  uint32_t process, pid, ring, tid, cpu;
  char thread_name[16];
  uint64_t events_before, discarded, waited_ns; /* Totals for the ring. */
  uint64_t lost, packets_lost;                  /* Since the piece before. */
  uint64_t lost_after; /* If not 0, all of `lost` lies between that time and `time_begin`. */
};
