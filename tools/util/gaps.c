/* Counts gaps; see gaps.h. */
#include "tools/util/gaps.h"

#include <string.h>

#include "common/format/ids.h"
#include "common/format/rewritten.h"
#include "common/format/usage.h"
#include "tools/util/trace_values.h"

void gaps_start(struct gaps *gaps, const struct ctfread *reader) {
  for (size_t i = 0; i < ctfread_trace_count(reader); i++) {
    const struct ctfread_trace *trace = ctfread_trace_at(reader, i);
    if (ctfread_trace_flags(trace) & CTFREAD_SEVERAL) {
      gaps->late_rings += env_number(trace, ENV_WRAPPED, 0);
      gaps->absent_events += env_number(trace, ENV_ABSENT, 0);
    }
  }
}

/* In version 1 a stream is one ring's, and its packet 0 is the empty one that starts it. */
static void take_packet(struct gaps *gaps, const struct ctfread_item *packet) {
  if (ctfread_packet_ring(packet) >= 0 || !(ctfread_trace_flags(packet->trace) & CTFREAD_OWN_TRACE))
    return;
  bool fresh;
  dict_get(&gaps->begun, &packet->stream_index, sizeof packet->stream_index, 1, &fresh);
  gaps->late_rings += fresh && ctfread_packet_number(packet) > 1;
}

void gaps_take(struct gaps *gaps, const struct ctfread_item *item) {
  if (item->kind == CTFREAD_PACKET)
    take_packet(gaps, item);
  else if (!item->count)
    gaps->late_streams++;
  else if (item->time_ns == INT64_MIN)
    gaps->late_rings++;
  else
    gaps->absent_events += item->count;
}

bool tells_of_gaps(const char *event_name) {
  return !strcmp(event_name, RULES_EVENT) || !strcmp(event_name, DESCRIPTOR_EVENT) ||
         !strcmp(event_name, COPY_EVENT) || !strcmp(event_name, IN_CALL_EVENT) ||
         !strcmp(event_name, STATUS_EVENT) || !strcmp(event_name, SAMPLING_EVENT) ||
         !strcmp(event_name, HEAP_SAMPLING_EVENT) || !strcmp(event_name, HOLDINGS_EVENT) ||
         !strcmp(event_name, HOLDING_EVENT) || !strcmp(event_name, USAGE_EVENT) ||
         !strcmp(event_name, THREAD_USAGE_EVENT) || !strcmp(event_name, NEW_THREAD_EVENT);
}

size_t traces_with(const struct ctfread *reader, enum ctfread_trace_flag flag) {
  size_t count = 0;
  for (size_t i = 0; i < ctfread_trace_count(reader); i++)
    count += (ctfread_trace_flags(ctfread_trace_at(reader, i)) & (flag | CTFREAD_PART)) == flag;
  return count;
}
