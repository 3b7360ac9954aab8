/* The private parts of traces and items. */
#include "libctfread/inside.h"

#include "libctfread/stream/cursor.h"

const struct model *trace_model(const struct ctfread_trace *trace) {
  return trace->model;
}

const struct ctfread_trace *trace_whole(const struct ctfread_trace *trace) {
  return trace->whole ?: trace;
}

const char *trace_correction_path(const struct ctfread_trace *trace) {
  trace = trace_whole(trace);
  return trace->correction ? trace->correction->path : NULL;
}

const struct packet *item_packet(const struct ctfread_item *item) {
  return &((const struct cursor *)item)->head.packet;
}

const uint64_t *item_origin(const struct ctfread_item *item) {
  return ((const struct cursor *)item)->origin;
}

uint64_t event_index(const struct ctfread_item *event) {
  return item_origin(event)[ORIGIN_BEFORE] + ((const struct cursor *)event)->events_read - 1;
}
