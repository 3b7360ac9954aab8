/* cursor_advance() and cursor_complete() for the usual event: a short header, and then integers.
 * They call nothing, so ctfread_next() has no registers to save. Where one returns false, the
 * cursor is as it was, and the function in events.c takes over. */
#pragma once

#include "libctfread/decode/runs.h"
#include "libctfread/stream/cursor.h"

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
