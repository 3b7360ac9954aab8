/* Moves a cursor from packet to packet and file to file, and finds its way on after damage. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/format/environment.h"
#include "libctfread/codec/unpack.h"
#include "libctfread/stream/cursor.h"
#include "libctfread/stream/processes.h"

_Static_assert((int)PLAIN_SPARE >= (int)LOAD_SLACK, "the decoder reads past unpacked bytes");

void cursor_start(struct cursor *cursor, struct ctfread *reader, const struct stream *stream,
                  struct frame_store *event) {
  *cursor = (struct cursor){.reader = reader,
                            .stream = stream,
                            .event = event,
                            .rank = stream->index,
                            .window.reader = reader,
                            .begin_ns = INT64_MIN,
                            .end_ns = INT64_MAX,
                            .item = {.stream_index = stream->index, .time_ns = INT64_MIN}};
}

static void leave_packet(struct cursor *cursor) {
  cursor->events_end = 0;
  cursor->short_header = NULL;
  free(cursor->plain);
  cursor->plain = NULL;
}

void cursor_rest(struct cursor *cursor) {
  leave_packet(cursor);
  window_free(&cursor->window);
  head_free(&cursor->head);
  store_free(&cursor->header);
  free(cursor->message);
  cursor->message = NULL;
}

void cursor_damage(struct cursor *cursor, uint64_t offset, const char *format, ...) {
  if (cursor->due & DUE_DAMAGE)
    return; /* The first fault of a packet explains the others. */
  char cause[300];
  va_list list;
  va_start(list, format);
  vsnprintf(cause, sizeof cause, format, list);
  va_end(list);
  free(cursor->message);
  const char *path = cursor_file(cursor)->path;
  if (asprintf(&cursor->message, "%s: offset %" PRIu64 ": %s", path, offset, cause) < 0)
    cursor->message = NULL;
  cursor->due |= DUE_DAMAGE;
}

static void skip_bad_head(struct cursor *cursor, enum head_status status) {
  const struct stream_file *file = cursor_file(cursor);
  uint64_t offset = cursor->next_offset;
  cursor->next_offset = file->size;
  if (status == HEAD_UNREADABLE) {
    /* A drain deletes its oldest files. The gap in the packets' numbers tells of it. */
    if (errno != ENOENT || !(file->trace->live || (cursor->reader->flags & CTFREAD_FOLLOW)))
      cursor_damage(cursor, offset, "%m");
    return;
  }
  bool zeros = status == HEAD_FOREIGN && !load_bits(cursor->head.bytes, 0, 32, false);
  cursor->next_offset = head_next(&cursor->window, offset);
  cursor_damage(cursor, offset, "%s; %" PRIu64 " bytes are skipped",
                zeros ? "zeros stand where a packet should" : cursor->head.fault,
                cursor->next_offset - offset);
}

/* The packet claims more than the file has. Either it is cut off, or its size is wrong. */
static void shorten(struct cursor *cursor, struct packet *packet) {
  uint64_t end = head_next(&cursor->window, packet->offset), size = end - packet->offset;
  cursor_damage(cursor, packet->offset,
                "the packet is cut off: it has %" PRIu64 " of its %" PRIu64 " bytes", size,
                packet->size);
  packet->size = size;
  cursor->cut_off = packet->content_bits > 8 * size;
  if (cursor->cut_off)
    packet->content_bits = 8 * size;
}

static bool unpack(struct cursor *cursor) {
  struct ctfread *reader = cursor->reader;
  const struct packet *packet = &cursor->head.packet;
  uint64_t size = (packet->content_bits + 7) / 8;
  struct plain_packet plain = {0};
  const char *fault = "it is over the limit of 256 MiB";
  if (size <= DECODE_MAX_MEMORY) {
    const uint8_t *bytes = window_load(&cursor->window, packet->offset, size, reader->window_size);
    fault = bytes ? packet_unpack(&reader->expand_cache, reader->key, reader->key_size, packet,
                                  bytes, &plain)
                  : strerror(errno);
  }
  if (fault) {
    cursor_damage(cursor, packet->offset, "packet %" PRIu64 " is skipped: %s",
                  packet->value[ROLE_SEQUENCE], fault);
    return false;
  }
  cursor->plain = plain.bytes;
  if (plain.bytes) {
    cursor->decoder.origin = (uintptr_t)plain.bytes;
    cursor->decoder.end = cursor->decoder.limit = plain.content_bits;
  }
  return true;
}

static const struct ctfread_trace *trace_of_packet(const struct cursor *cursor) {
  struct ctfread_trace *trace = cursor_file(cursor)->trace;
  const struct ctfread_value *context = cursor->head.packet.context;
  if (trace->is_merged)
    return merged_part(trace, ctfread_member(context, PROCESS_INDEX_FIELD));
  if (!trace->model->is_tree || !cursor->origin[ORIGIN_PROCESS] || cursor->is_scout)
    return trace;
  return recorded_part(cursor->reader, trace, cursor->origin[ORIGIN_PROCESS],
                       ctfread_member(context, ENV_PID));
}

static void find_author(struct cursor *cursor) {
  const struct packet *packet = &cursor->head.packet;
  for (int i = 0; i < ORIGIN_FIELDS; i++)
    cursor->origin[i] = packet_origin(packet, i);
  cursor->item.trace = trace_of_packet(cursor);
}

/* The drain may write a process's first events just before its description. */
static bool awaits_description(const struct cursor *cursor) {
  enum { MOST_LOOKS = 10 };
  const struct ctfread *reader = cursor->reader;
  const struct image *image = cursor->item.trace->image;
  return image && !image->is_described && (reader->flags & CTFREAD_FOLLOW) &&
         cursor_file(cursor)->trace->live && reader->looks - image->met_at < MOST_LOOKS;
}

/* What every item of the packet shares. */
static void adopt_packet(struct cursor *cursor) {
  const struct packet *packet = &cursor->head.packet;
  const struct stream_class *stream = packet->stream;
  const struct stream_file *file = cursor_file(cursor);
  if (stream != cursor->stream_class || cursor->time_scale.correction != file->trace->correction)
    time_scale_start(&cursor->time_scale, stream->clock, file->trace->correction);
  cursor->stream_class = stream;
  cursor->item.has_time = stream->clock;
  cursor->item.scope[CTFREAD_PACKET_HEADER] = packet->header;
  cursor->item.scope[CTFREAD_PACKET_CONTEXT] = packet->context;
  cursor->decoder.clock = packet->begin_cycles;
  if (!stream->clock)
    cursor->item.time_ns = INT64_MIN;
  cursor->packet_begin_ns = cursor->packet_end_ns = INT64_MIN;
  if (!stream->clock)
    return;
  cursor->packet_begin_ns = cursor->packet_end_ns =
      time_scale_ns(&cursor->time_scale, packet->begin_cycles);
  if (packet->end_cycles > packet->begin_cycles)
    cursor->packet_end_ns = time_scale_ns(&cursor->time_scale, packet->end_cycles);
}

static void enter_events(struct cursor *cursor, bool is_announced) {
  const struct packet *packet = &cursor->head.packet;
  const struct stream_class *stream = packet->stream;
  struct decoder *d = &cursor->decoder;
  const struct plan *plan = stream->extended_plan ? stream->extended_plan : stream->header_plan;
  d->at = d->limit = packet->events_at;
  d->end = packet->content_bits;
  if (!store_reserve(cursor->reader, &cursor->header, plan->slots) ||
      (packet_is_coded(packet) && !unpack(cursor)))
    return;
  d->frames[FRAME_PACKET_HEADER] = cursor->head.header.values;
  d->frames[FRAME_PACKET_CONTEXT] = cursor->head.context.values;
  d->frames[FRAME_EVENT_HEADER] = cursor->header.values;
  cursor->item.scope[CTFREAD_EVENT_HEADER] = stream->event_header ? cursor->header.values : NULL;
  /* CTF 1.6 counts in bytes, so the last event may leave some bits over. */
  cursor->events_end = d->end - (stream->model->version == CTF_1_6 ? 7 : 0);
  if (is_announced && (cursor->reader->flags & CTFREAD_WITH_PACKETS))
    cursor->due |= DUE_PACKET;
}

static bool ends_too_early(const struct cursor *cursor) {
  const struct packet *packet = &cursor->head.packet;
  return cursor->seeking && packet_has(packet, ROLE_END_TIME) &&
         packet->end_cycles >= packet->begin_cycles && cursor->packet_end_ns < cursor->begin_ns;
}

static void enter_packet(struct cursor *cursor) {
  const struct packet *packet = &cursor->head.packet;
  cursor->next_offset += packet->size;
  adopt_packet(cursor);
  bool is_first = !cursor->last.known;
  if (!cursor_account(cursor))
    return;
  ledger_note_packet(cursor, is_first);
  bool starts_too_late = packet_has(packet, ROLE_TIME) && cursor->packet_begin_ns > cursor->end_ns;
  /* Other producers' bounds may be wrong, so there the events' own times decide. */
  if (!packet->stream->model->ours && (ends_too_early(cursor) || starts_too_late)) {
    enter_events(cursor, false);
    return;
  }
  if (ends_too_early(cursor) ||
      (cursor->is_scout && packet->stream->has_origin && !cursor_describes_process(cursor)))
    return;
  if (cursor_describes_process(cursor))
    cursor->events_known = EVENTS_IN_DOUBT;
  cursor->seeking = false;
  cursor->past_end = starts_too_late;
  if (cursor->past_end || !ledger_enter_packet(cursor))
    return;
  if (!cursor->reader->is_surveying || cursor->keeps_state)
    enter_events(cursor, true);
  else if (cursor->reader->flags & CTFREAD_WITH_PACKETS)
    cursor->due |= DUE_PACKET;
}

/* False where the packet is not all there yet. */
static bool read_packet(struct cursor *cursor) {
  const struct stream_file *file = cursor_file(cursor);
  struct packet *packet = &cursor->head.packet;
  window_switch(&cursor->window, file);
  cursor->item.file = file->path;
  cursor->item.trace = file->trace;
  bool restarts = file->trace->model->version == CTF_2; /* Its clock does, with each packet. */
  enum head_status status = head_read(
      &cursor->head, &cursor->window, cursor->next_offset, restarts ? 0 : cursor->decoder.clock,
      cursor->seeking || cursor->reader->is_surveying ? 0 : cursor->reader->window_size);
  bool overruns = status == HEAD_GOOD && packet->size > file->size - packet->offset;
  bool is_last = cursor->file_index + 1 == cursor->stream->files.count;
  if ((overruns || status == HEAD_CUT_OFF) && is_last && may_grow(cursor->reader, file->trace))
    return false;
  if (status == HEAD_GOOD)
    find_author(cursor);
  if (awaits_description(cursor))
    return false;
  cursor->cut_off = false;
  if (overruns)
    shorten(cursor, packet);
  if (status == HEAD_GOOD)
    enter_packet(cursor);
  else
    skip_bad_head(cursor, status);
  return true;
}

bool cursor_next_packet(struct cursor *cursor) {
  leave_packet(cursor);
  if (cursor->past_end || cursor->reader->out_of_memory)
    return false;
  while (cursor->next_offset >= cursor_file(cursor)->size) {
    if (cursor->file_index + 1 == cursor->stream->files.count)
      return false;
    cursor->file_index++;
    cursor->next_offset = 0;
  }
  if (cursor->seeking && !cursor->next_offset)
    cursor_seek(cursor);
  return read_packet(cursor);
}
