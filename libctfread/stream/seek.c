/* Finds a time in a stream by binary search over its packets' heads, and the times at its ends. */
#include "libctfread/stream/cursor.h"

enum { CLOSE_ENOUGH = 32 << 10, TAIL = 64 << 10 };

/* Bytes of a payload can look like a head, but hardly like one that the next head follows. */
static bool is_confirmed(struct cursor *cursor, const struct packet *found) {
  const struct stream_file *file = cursor_file(cursor);
  uint64_t next = found->offset + found->size;
  if (found->stream->id != file->first.stream->id ||
      found->value[ROLE_STREAM_INSTANCE] != file->first.value[ROLE_STREAM_INSTANCE] ||
      found->begin_cycles < file->first.begin_cycles || next > file->size)
    return false;
  return next == file->size || head_read(&cursor->head, &cursor->window, next, 0, 0) == HEAD_GOOD;
}

/* A packet that starts in [from, to). Where packets are of one size, the first guess is right. */
static bool probe(struct cursor *cursor, uint64_t from, uint64_t to, struct packet *found) {
  uint64_t size = cursor_file(cursor)->first.size, guess = (from + size - 1) / size * size;
  if (guess < to && guess - from < (to - from) / 2 &&
      head_read(&cursor->head, &cursor->window, guess, 0, 0) == HEAD_GOOD) {
    *found = cursor->head.packet;
    if (is_confirmed(cursor, found))
      return true;
  }
  while (head_find(&cursor->head, &cursor->window, from, to)) {
    *found = cursor->head.packet;
    if (is_confirmed(cursor, found))
      return true;
    from = found->offset + 1;
  }
  return false;
}

/* Only where each packet can be recognized, and tells the whole time. */
static bool is_searchable(const struct stream_file *file) {
  return file->has_first && has_magic(file->trace->model) && file->first.bits[ROLE_TIME] == 64;
}

static bool lies_before(const struct cursor *cursor, const struct stream_file *file,
                        const struct packet *packet) {
  /* Some producers leave both bounds of every packet at one value. */
  if (!file->trace->model->ours && packet->end_cycles <= packet->begin_cycles &&
      packet->begin_cycles <= file->first.begin_cycles)
    return false;
  struct time_scale line;
  time_scale_start(&line, packet->stream->clock, file->trace->correction);
  uint64_t last =
      packet->end_cycles > packet->begin_cycles ? packet->end_cycles : packet->begin_cycles;
  return time_scale_ns(&line, last) < cursor->begin_ns;
}

static void skip_files(struct cursor *cursor) {
  while (cursor->file_index + 1 < cursor->stream->files.count) {
    const struct stream_file *next = cursor->stream->files.items[cursor->file_index + 1];
    if (!is_searchable(next) || next->trace->snapshot || !lies_before(cursor, next, &next->first))
      return;
    cursor->file_index++;
    cursor->last = (struct last_packet){0};
  }
}

void cursor_seek(struct cursor *cursor) {
  skip_files(cursor);
  const struct stream_file *file = cursor_file(cursor);
  if (!is_searchable(file))
    return;
  window_switch(&cursor->window, file);
  uint64_t low = 0, high = file->size;
  while (high - low > CLOSE_ENOUGH) {
    uint64_t middle = low + (high - low) / 2;
    struct packet packet;
    if (probe(cursor, middle, high, &packet) && lies_before(cursor, file, &packet))
      low = packet.offset;
    else
      high = middle;
  }
  cursor->next_offset = low;
  if (low && !file->trace->snapshot)
    cursor->last = (struct last_packet){0};
}

/* Reads on until the first event that has a time, or through the last. */
static bool scan(struct cursor *cursor, bool to_last, int64_t *time_ns) {
  bool found = false;
  while ((to_last || !found) && cursor_advance(cursor))
    if (cursor_complete(cursor) && cursor->item.kind == CTFREAD_EVENT) {
      if (!cursor->item.has_time)
        break;
      *time_ns = cursor->item.time_ns;
      found = true;
    }
  cursor_rest(cursor);
  return found;
}

/* Reads ever longer tails, since the last packets may be empty. */
static bool find_last(struct cursor *cursor, int64_t *time_ns) {
  const struct stream *stream = cursor->stream;
  for (size_t index = stream->files.count; index-- > 0;) {
    const struct stream_file *file = stream->files.items[index];
    for (uint64_t tail = TAIL, tried = file->size; tried; tail *= 2) {
      cursor_start(cursor, cursor->reader, stream, cursor->event);
      cursor->file_index = index;
      window_switch(&cursor->window, file);
      uint64_t from = is_searchable(file) && tail < file->size ? file->size - tail : 0;
      struct packet packet = {0};
      bool starts_packet = !from || probe(cursor, from, tried, &packet);
      tried = from;
      cursor->next_offset = packet.offset;
      if (!starts_packet)
        cursor_rest(cursor);
      else if (scan(cursor, true, time_ns))
        return true;
    }
  }
  return false;
}

/* Only ctftrace's own packets are sure to begin before their events. */
static bool begins_after(const struct stream *stream, int64_t time_ns) {
  const struct stream_file *file = stream->files.items[0];
  if (!file->trace->model->ours || !file->has_first || !file->first.stream->clock)
    return false;
  struct time_scale line;
  time_scale_start(&line, file->first.stream->clock, file->trace->correction);
  return time_scale_ns(&line, file->first.begin_cycles) > time_ns;
}

bool widen_to_stream(struct ctfread *reader, const struct stream *stream, int64_t *first_ns,
                     int64_t *last_ns) {
  struct frame_store event = {0};
  if (!store_reserve(reader, &event, reader->event.capacity))
    return false;
  struct cursor cursor;
  int64_t time_ns;
  size_t window_size = reader->window_size;
  cursor_start(&cursor, reader, stream, &event);
  reader->window_size = 4096; /* Little more than one event is wanted. */
  bool is_later = begins_after(stream, *first_ns);
  bool has_events = !is_later && scan(&cursor, false, &time_ns);
  reader->window_size = window_size;
  if (has_events && time_ns < *first_ns)
    *first_ns = time_ns;
  if ((has_events || is_later) && last_ns && find_last(&cursor, &time_ns) && time_ns > *last_ns)
    *last_ns = time_ns;
  store_free(&event);
  return has_events;
}

bool ctfread_span(struct ctfread *reader, int64_t *first_ns, int64_t *last_ns) {
  int64_t first = INT64_MAX, last = INT64_MIN;
  bool found = false;
  for (size_t i = 0; i < reader->streams.count; i++)
    found |= widen_to_stream(reader, reader->streams.items[i], &first, last_ns ? &last : NULL);
  if (found && first_ns)
    *first_ns = first;
  if (found && last_ns)
    *last_ns = last;
  return found;
}
