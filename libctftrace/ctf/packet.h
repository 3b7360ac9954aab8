/* The head of a packet as it goes on the wire; metadata.c declares the same fields. */
#pragma once

#include <stdint.h>

#include "common/format/ids.h"

/* In the machine's byte order. Its size is a multiple of 8, so aligned events can follow. */
struct packet_head {
  /* trace.packet.header */
  uint32_t magic;
  uint32_t stream_id;
  uint64_t stream_instance_id;
  uint8_t uuid[16];
  uint64_t ring_events_before, ring_discarded, ring_waited_ns;
  uint32_t process;
  uint16_t ring, event_count;
  /* stream.packet.context */
  uint64_t timestamp_begin, timestamp_end;
  uint64_t content_size, packet_size; /* In bits, with this head. */
  uint64_t packet_seq_num;
  uint32_t pid, unused; /* The first is declared where the trace has several processes. */
  uint64_t events_discarded;
  uint32_t cpu_id, tid;
  char thread_name[16];
};
_Static_assert(sizeof(struct packet_head) == 144, "the head has no padding");
