/* The functions that -finstrument-functions reports, as scopes. */
#include "tools/analysis/event.h"

static struct scope *function_of(struct analysis *analysis, const struct event *event) {
  uint64_t address = number(event, F_function);
  struct place *place = symbols_place(analysis->symbols, event->item->trace, address);
  const void *key[] = {NULL, place};
  bool fresh;
  struct scope *scope = dict_get(&analysis->scopes, key, sizeof key, sizeof *scope, &fresh);
  if (fresh) {
    const struct frame *frame = place_frame(place);
    while (frame->outer)
      frame = frame->outer;
    *scope = (struct scope){frame_label(analysis, frame), .is_function = true};
  }
  return scope;
}

void on_function_entry(struct analysis *analysis, struct event *event) {
  scope_begin(analysis, event, function_of(analysis, event));
}

void on_function_exit(struct analysis *analysis, struct event *event) {
  scope_end(analysis, event, function_of(analysis, event));
}
