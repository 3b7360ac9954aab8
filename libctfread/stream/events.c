/* Moves a cursor from event to event. */
#include <inttypes.h>

#include "libctfread/decode/runs.h"
#include "libctfread/stream/cursor.h"

static uint64_t event_offset(const struct cursor *cursor) {
  return cursor->head.packet.offset + (cursor->plain ? 0 : cursor->event_at / 8);
}

/* Nothing tells where the next event starts, so the rest of the packet goes with this one. */
static bool give_up(struct cursor *cursor, const char *cause) {
  const char *name = cursor->item.name && *cursor->item.name ? cursor->item.name : NULL;
  cursor_damage(cursor, event_offset(cursor), "%s%s%s%s; the rest of the packet is skipped",
                name ? "event " : "", name ? name : "", name ? ": " : "", cause);
  cursor->events_end = 0;
  return false;
}

static bool needs_more(enum decode_status status) {
  return status == DECODE_SHORT || status == DECODE_OVERRUN;
}

/* Brings more of the packet into memory, from the start of the event at hand. */
static bool widen(struct cursor *cursor, enum decode_status status) {
  struct decoder *d = &cursor->decoder;
  struct window *window = &cursor->window;
  if (status == DECODE_OVERRUN || d->limit == d->end) {
    cursor->events_end = 0;
    return !cursor->cut_off && give_up(cursor, "it runs past the end of the packet's content");
  }
  uint64_t start = cursor->head.packet.offset, first = cursor->event_at / 8;
  uint64_t size = 2 * (d->limit / 8 - first) + 1, left = (d->end + 7) / 8 - first;
  if (size > DECODE_MAX_MEMORY)
    return give_up(cursor, "it is over the limit of 128 MiB");
  const uint8_t *bytes =
      window_load(window, start + first, size < left ? size : left, cursor->reader->window_size);
  if (!bytes) {
    cursor_damage(cursor, start + first, "%m");
    cursor->events_end = 0;
    return false;
  }
  d->origin = (uintptr_t)bytes - (uintptr_t)first;
  d->limit = 8 * (window->offset + window->length - start);
  if (d->limit > d->end)
    d->limit = d->end;
  return true;
}

static enum decode_status find_class(struct cursor *cursor) {
  const struct stream_class *stream = cursor->stream_class;
  struct decoder *d = &cursor->decoder;
  uint64_t id = d->seen.value[ROLE_EVENT_CLASS];
  if (!(d->seen.roles & ROLE_BIT(ROLE_EVENT_CLASS))) {
    d->fault = "an event has no id, and its stream has several kinds";
    if (stream->class_count > 1 && stream->model->version != CTF_2)
      return DECODE_FAULT;
    id = stream->class_count == 1 ? stream->classes[0]->id : 0;
  }
  cursor->item.event_class = stream_event_class(stream, id);
  d->seen.value[ROLE_EVENT_CLASS] = id;
  d->fault = NULL;
  return cursor->item.event_class ? DECODE_DONE : DECODE_FAULT;
}

static size_t count_members(const struct ctfread_type *type) {
  return type ? type->member_count : 0;
}

/* CTF 1.6: the extended header, and after it a bit for each field. */
static enum decode_status decode_extension(struct cursor *cursor) {
  struct decoder *d = &cursor->decoder;
  d->clock = cursor->event_clock;
  enum decode_status status = decode(d, cursor->stream_class->extended_plan, FRAME_EVENT_HEADER);
  if (status || (status = find_class(cursor)))
    return status;
  const struct ctfread_class *event_class = cursor->item.event_class;
  cursor->missing_at = d->at;
  d->at += count_members(event_class->context) + count_members(event_class->payload);
  return d->at > d->limit ? DECODE_SHORT : DECODE_DONE;
}

static enum decode_status decode_header(struct cursor *cursor) {
  const struct stream_class *stream = cursor->stream_class;
  struct decoder *d = &cursor->decoder;
  d->at = cursor->event_at;
  d->clock = cursor->event_clock;
  d->seen.roles = 0;
  d->pool = &cursor->header.pool;
  if (RARELY(d->pool->total))
    pool_reset(d->pool);
  cursor->missing_at = 0;
  enum decode_status status = decode(d, stream->header_plan, FRAME_EVENT_HEADER);
  if (status)
    return status;
  if (stream->extended_plan && (d->seen.roles & ROLE_BIT(ROLE_EVENT_CLASS)) &&
      d->seen.value[ROLE_EVENT_CLASS] == low_bits(d->seen.bits[ROLE_EVENT_CLASS]))
    return decode_extension(cursor);
  return find_class(cursor);
}

static bool read_header_in_full(struct cursor *cursor) {
  const struct decoder *d = &cursor->decoder;
  cursor->item.name = NULL;
  enum decode_status status;
  while (needs_more(status = decode_header(cursor)))
    if (!widen(cursor, status))
      return false;
  if (status && !d->fault)
    cursor_damage(cursor, event_offset(cursor),
                  "an event has the id %" PRIu64 ", which the metadata does not declare; "
                  "the rest of the packet is skipped",
                  d->seen.value[ROLE_EVENT_CLASS]);
  return !status || give_up(cursor, d->fault);
}

static bool read_short_header(struct cursor *cursor) {
  const struct short_header *shape = cursor->short_header;
  struct decoder *d = &cursor->decoder;
  struct short_values found;
  if (!shape || !(cursor->item.event_class = peek_short_header(shape, d, d->at, &found)))
    return false;
  d->clock = clock_updated(d->clock, found.time, shape->time.mask);
  take_short_header(cursor, shape, &found);
  return true;
}

static bool read_other_header(struct cursor *cursor) {
  const struct short_header *shape = cursor->stream_class->short_header;
  cursor->short_header = NULL;
  if (!read_header_in_full(cursor))
    return false;
  if (shape && !cursor->missing_at && cursor->header.values[shape->id.slot].u < shape->id_count)
    cursor->short_header = shape;
  /* The values of runs are the class's own, and a look at a stream's ends must not change them. */
  cursor->may_use_runs = !cursor->missing_at && cursor->decoder.at > cursor->event_at &&
                         cursor->event == &cursor->reader->event;
  return true;
}

static bool is_only_zeros(const struct cursor *cursor) {
  const struct decoder *d = &cursor->decoder;
  uint64_t end = d->at + 64 < d->limit ? d->at + 64 : d->limit;
  for (uint64_t byte = (cursor->event_at + 7) / 8; byte < end / 8; byte++)
    if (*byte_at(d, 8 * byte))
      return false;
  return true;
}

/* Zeros, which a file system leaves after a crash, decode as events: only their time betrays them.
 */
static __attribute__((noinline)) bool bear_disorder(struct cursor *cursor) {
  bool early = cursor->decoder.clock < cursor->earliest_cycles;
  if (cursor->decoder.clock > cursor->time_scale.most)
    return give_up(cursor, "its time is after the year 2262, which is the limit");
  if (is_only_zeros(cursor)) {
    cursor->item.name = NULL;
    cursor->decoder.clock = cursor->event_clock;
    return give_up(cursor, "zeros stand where events should");
  }
  if (cursor->reports_time && (early || !has_loose_bounds(cursor->stream_class))) {
    cursor_damage(cursor, event_offset(cursor), "event %s: %s", cursor->item.name,
                  early ? "time runs backwards" : "it is later than the end of its packet");
    cursor->reports_time = false; /* One report for a packet is enough. */
  }
  return true;
}

static bool read_header(struct cursor *cursor) {
  struct ctfread_item *item = &cursor->item;
  const struct decoder *d = &cursor->decoder;
  cursor->event_at = d->at;
  cursor->event_clock = d->clock;
  if (RARELY(!read_short_header(cursor)) && !read_other_header(cursor))
    return false;
  name_event(item, item->event_class);
  if (!item->has_time)
    return true;
  if (RARELY(d->clock < cursor->earliest_cycles || d->clock > cursor->latest_cycles) &&
      !bear_disorder(cursor))
    return false;
  item->cycles = cursor->earliest_cycles = d->clock;
  item->time_ns = time_scale_ns(&cursor->time_scale, d->clock);
  return true;
}

static void give_due(struct cursor *cursor) {
  struct ctfread_item *item = &cursor->item;
  enum due first = cursor->due & -cursor->due;
  cursor->due &= ~first;
  cursor->at_hand = first;
  item->name = NULL;
  item->event_class = NULL;
  item->scope[CTFREAD_STREAM_CONTEXT] = item->scope[CTFREAD_EVENT_CONTEXT] = NULL;
  item->scope[CTFREAD_PAYLOAD] = NULL;
  if (first == DUE_DAMAGE) {
    item->kind = CTFREAD_DAMAGE;
    item->message = cursor->message ? cursor->message : "out of memory";
    return;
  }
  item->kind = first == DUE_LOST        ? CTFREAD_LOST_PACKETS
               : first == DUE_DISCARDED ? CTFREAD_DISCARDED
               : first == DUE_PACKET    ? CTFREAD_PACKET
                                        : CTFREAD_GAP;
  item->count = first == DUE_LOST ? cursor->lost : cursor->discarded;
  item->cycles = cursor->head.packet.begin_cycles;
  item->time_ns =
      first & (DUE_LOST | DUE_DISCARDED) ? cursor->loss_begin_ns : cursor->packet_begin_ns;
  item->end_ns =
      first & (DUE_DISCARDED | DUE_PACKET) ? cursor->packet_end_ns : cursor->packet_begin_ns;
}

bool cursor_advance(struct cursor *cursor) {
  for (;;) {
    if (cursor->due) {
      give_due(cursor);
      return true;
    }
    if (cursor->decoder.at < cursor->events_end) {
      if (read_header(cursor))
        return true;
    } else if (!cursor_next_packet(cursor)) {
      return false;
    }
  }
}

static enum decode_status decode_body(struct cursor *cursor) {
  struct decoder *d = &cursor->decoder;
  d->frames[FRAME_EVENT] = cursor->event->values; /* A refresh may move them within a packet. */
  d->pool = &cursor->event->pool;
  if (RARELY(d->pool->total))
    pool_reset(d->pool);
  return decode(d, cursor->item.event_class->plan, FRAME_EVENT);
}

/* The header's values may point into the window, so it is decoded again once that has moved. */
static bool retry_body(struct cursor *cursor, enum decode_status status) {
  while (needs_more(status)) {
    if (!widen(cursor, status))
      return false;
    status = decode_header(cursor);
    if (!status)
      status = decode_body(cursor);
  }
  const char *fault = cursor->decoder.fault;
  return !status || give_up(cursor, fault ? fault : "the file changed while it was read");
}

static void mark_missing(const struct ctfread_value *structure, size_t member) {
  ((struct ctfread_value *)structure->members)[member].kind = CTFREAD_NULL;
}

static void apply_missing_fields(const struct ctfread_item *event) {
  const struct ctfread_class *event_class = event->event_class;
  const struct ctfread_value *context = event->scope[CTFREAD_EVENT_CONTEXT];
  if (!context || !event->scope[CTFREAD_PAYLOAD])
    return;
  uint64_t bits = context->members[event_class->missing_member].u;
  for (size_t i = 0; i < event_class->declared_count; i++)
    if (bits >> i & 1)
      mark_missing(event->scope[CTFREAD_PAYLOAD], event_class->declared[i]);
}

/* CTF 1.6 */
static void apply_bitmap(const struct cursor *cursor) {
  uint64_t at = cursor->missing_at;
  for (int scope = CTFREAD_EVENT_CONTEXT; scope <= CTFREAD_PAYLOAD; scope++) {
    const struct ctfread_value *structure = cursor->item.scope[scope];
    for (size_t i = 0; structure && i < structure->count; i++, at++)
      if (load_bits(byte_at(&cursor->decoder, at), at % 8, 1,
                    cursor->stream_class->model->big_endian))
        mark_missing(structure, i);
  }
}

static __attribute__((noinline)) bool keep_unwanted(struct cursor *cursor) {
  struct ctfread_item *item = &cursor->item;
  bool in_doubt = cursor->events_known == EVENTS_IN_DOUBT;
  if (!in_doubt && cursor->events_read <= cursor->events_known)
    return false;
  if (item->time_ns > cursor->end_ns) {
    cursor->past_end = true;
    cursor->events_end = 0;
    return false;
  }
  if (in_doubt && !ledger_is_new_event(cursor))
    return false;
  if (item->time_ns >= cursor->begin_ns && !cursor_describes_process(cursor))
    return true;
  item->kind = CTFREAD_STATE;
  return cursor->keeps_state || cursor->is_scout;
}

static __attribute__((noinline)) bool read_body_in_full(struct cursor *cursor) {
  struct ctfread_item *item = &cursor->item;
  enum decode_status status = decode_body(cursor);
  if (status && !retry_body(cursor, status))
    return false;
  if (cursor->decoder.at == cursor->event_at)
    return give_up(cursor, "an event takes no space, so the packet would never end");
  const int32_t *root = item->event_class->plan->root;
  for (int scope = CTFREAD_STREAM_CONTEXT; scope <= CTFREAD_PAYLOAD; scope++)
    item->scope[scope] = root[scope] < 0 ? NULL : &cursor->event->values[root[scope]];
  if (item->event_class->missing_member >= 0)
    apply_missing_fields(item);
  if (cursor->missing_at)
    apply_bitmap(cursor);
  return true;
}

bool cursor_complete(struct cursor *cursor) {
  struct ctfread_item *item = &cursor->item;
  if (RARELY(item->kind != CTFREAD_EVENT))
    return !cursor->ring_ledger || ledger_settle(cursor);
  const struct run_plan *runs = item->event_class->runs;
  struct decoder *d = &cursor->decoder;
  uint64_t end =
      runs && cursor->may_use_runs ? decode_runs(runs, d->origin, d->at, d->limit, true) : 0;
  if (end) {
    d->at = end;
    memcpy(&item->scope[CTFREAD_STREAM_CONTEXT], runs->roots, sizeof runs->roots);
  } else if (!read_body_in_full(cursor)) {
    return false;
  }
  bool is_wanted = is_surely_wanted(cursor);
  cursor->events_read++;
  return is_wanted || keep_unwanted(cursor);
}

/* It stops before whatever is unusual or wrong, and leaves that to the functions above. */
uint64_t cursor_skip_valid(struct cursor *cursor) {
  const struct short_header *shape = cursor->short_header;
  struct decoder *d = &cursor->decoder;
  if (!shape || cursor->due || cursor->events_known == EVENTS_IN_DOUBT)
    return 0;
  uint64_t at = d->at, clock = d->clock, count = 0;
  for (; at < cursor->events_end; count++) {
    struct short_values found;
    const struct ctfread_class *event_class = peek_short_header(shape, d, at, &found);
    if (RARELY(!event_class || !event_class->runs))
      break;
    uint64_t time = clock_updated(clock, found.time, shape->time.mask);
    uint64_t end = decode_runs(event_class->runs, d->origin, found.end, d->limit, false);
    if (RARELY(!end || time < clock || time > cursor->latest_cycles))
      break;
    at = end;
    clock = time;
  }
  d->at = at;
  d->clock = cursor->earliest_cycles = clock;
  cursor->events_read += count;
  return count;
}
