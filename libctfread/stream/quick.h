/* cursor_advance() and cursor_complete() for the usual event: a short header, and then integers.
 * They call nothing, so ctfread_next() has no registers to save. Where one returns false, the
 * cursor is as it was, and the function in events.c takes over. */
#pragma once

#include "libctfread/decode/runs.h"
#include "libctfread/stream/cursor.h"

#define RARELY(condition) __builtin_expect(!!(condition), 0)

struct short_values {
  uint64_t id, time, end;
};

/* The class of the event at `at`, if it has the usual header and that is in memory. */
static inline const struct ctfread_class *peek_short_header(const struct short_header *shape,
                                                            const struct decoder *d, uint64_t at,
                                                            struct short_values *found) {
  at = (at + shape->padding) & ~shape->padding;
  found->end = at + shape->bits;
  if (RARELY(found->end > d->limit))
    return NULL;
  const uint8_t *bytes = byte_at(d, at);
  found->id = load_little(bytes + shape->id.byte) >> shape->id.shift & shape->id.mask;
  found->time = load_little(bytes + shape->time.byte) >> shape->time.shift & shape->time.mask;
  return RARELY(found->id >= shape->id_count) ? NULL : shape->classes[found->id];
}

/* The values around its two numbers are still those that the plan left for the last such header. */
static inline void take_short_header(struct cursor *cursor, const struct short_header *shape,
                                     const struct short_values *found) {
  struct ctfread_value *values = cursor->header.values;
  cursor->decoder.at = found->end;
  values[shape->id.slot].u = found->id;
  values[shape->time.slot].u = found->time;
}

static inline void name_event(struct ctfread_item *item, const struct ctfread_class *event_class) {
  item->kind = CTFREAD_EVENT;
  item->event_class = event_class;
  item->name = event_class->name;
  item->class_index = event_class->index;
}

/* Of the event at hand, before it is counted. */
static inline bool is_surely_wanted(const struct cursor *cursor) {
  return cursor->events_read >= cursor->events_known && cursor->item.time_ns >= cursor->begin_ns &&
         cursor->item.time_ns <= cursor->end_ns;
}

static inline bool cursor_advance_quickly(struct cursor *cursor) {
  const struct short_header *shape = cursor->short_header;
  struct ctfread_item *item = &cursor->item;
  struct decoder *d = &cursor->decoder;
  struct short_values found;
  if (RARELY(!shape || cursor->due || d->at >= cursor->events_end || !item->has_time))
    return false;
  const struct ctfread_class *event_class = peek_short_header(shape, d, d->at, &found);
  if (RARELY(!event_class))
    return false;
  uint64_t clock = clock_updated(d->clock, found.time, shape->time.mask);
  if (RARELY(clock < cursor->earliest_cycles || clock > cursor->latest_cycles ||
             !time_scale_holds(&cursor->time_scale, clock)))
    return false;
  item->time_ns = time_scale_along(&cursor->time_scale, clock);
  cursor->event_at = d->at;
  cursor->event_clock = d->clock;
  item->cycles = cursor->earliest_cycles = d->clock = clock;
  take_short_header(cursor, shape, &found);
  name_event(item, event_class);
  return true;
}

/* For a cursor that is at an event. */
static inline bool cursor_complete_quickly(struct cursor *cursor) {
  const struct run_plan *plan = cursor->item.event_class->runs;
  struct decoder *d = &cursor->decoder;
  if (RARELY(!plan || !plan->is_fixed || !cursor->may_use_runs || !is_surely_wanted(cursor)))
    return false;
  const struct run *run = plan->runs;
  uint64_t at = (d->at + run->padding) & ~run->padding, end = at + run->bits;
  if (RARELY(end > d->limit))
    return false;
  d->at = end;
  cursor->events_read++;
  memcpy(&cursor->item.scope[CTFREAD_STREAM_CONTEXT], plan->roots, sizeof plan->roots);
  load_fields(plan->fields, run->fields_end, byte_at(d, at));
  return true;
}
