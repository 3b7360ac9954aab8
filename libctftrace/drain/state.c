/* The state stream: the catalog's notes, and the losses that no ring could count. */
#include <errno.h>
#include <string.h>

#include "libctftrace/drain/inside.h"
#include "libctftrace/ring/catalog.h"

/* Gathers notes from `*offset` into `drain->scratch`. Each starts with an id byte and its time.
 * The cut depends on the notes alone, so two snapshots agree on which packet holds which. */
static void gather(struct drain *drain, uint64_t *offset, struct ring_packet *packet) {
  uint32_t limit = drain->header->settings.packet_limit;
  uint64_t end = catalog_end(drain->buffer), next = *offset, time;
  text_cut(&drain->scratch, 0);
  for (struct record note; catalog_next(drain->buffer, end, &next, &note); *offset = next) {
    if (note.kind != RECORD_NOTE || note.size < 1 + sizeof time)
      continue;
    if (packet->events && drain->scratch.length + note.size > (limit ? limit : 65536))
      break;
    memcpy(&time, note.bytes + 1, sizeof time);
    if (!packet->events++)
      packet->time_begin = time;
    packet->time_end = time;
    text_add_bytes(&drain->scratch, note.bytes, note.size);
  }
  packet->size = drain->scratch.length;
}

int state_write(struct drain *drain, struct stream *stream) {
  for (;;) {
    struct ring_packet packet = {.tid = drain->header->process.pid};
    uint64_t offset = stream->cursor.packet;
    gather(drain, &offset, &packet);
    int error = drain->scratch.failed ? -ENOMEM
                : packet.events       ? stream_append(drain, stream, &packet, drain->scratch.bytes)
                                      : 0;
    if (error)
      return error;
    stream->cursor.packet = offset;
    stream->cursor.events_total += packet.events;
    stream_save(stream);
    if (!packet.events)
      break;
  }
  uint64_t discarded = LOAD(drain->header->discarded);
  if (discarded <= stream->cursor.discarded)
    return 0;
  int error = stream_append_count(drain, stream, discarded);
  stream_save(stream);
  return error;
}
