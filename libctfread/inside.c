/* The private parts of traces and items. */
#include "libctfread/inside.h"

#include "libctfread/stream/cursor.h"

const struct model *trace_model(const struct ctfread_trace *trace) {
  return trace->model;
}

const struct env_entry *trace_env(const struct ctfread_trace *trace) {
  return trace->env;
}

const char *trace_correction_path(const struct ctfread_trace *trace) {
  return trace->correction ? trace->correction->path : NULL;
}

const struct packet *item_packet(const struct ctfread_item *item) {
  return &((const struct cursor *)item)->head.packet;
}
