/* The calls that libc_func events tell of, for the filter and the analysis alike. */
#pragma once

#include "common/format/function_calls.h"
#include "ctfread.h"
#include "tools/symbols/symbols.h"
#include "tools/util/map.h"

/* The open calls of one process image. */
struct call_map {
  struct call_index index;
  struct map lists;
};

void call_map_start(struct call_map *map,
                    void (*was_left)(struct call_index *, const struct function_call *));
/* Tells `was_left` of each call that is still open. */
void call_map_free(struct call_map *map);

/* Where a class has the fields; -1 for those that it lacks. */
struct call_class {
  int function, call_site, sp, fp, code, duration;
};
struct call_class call_class_of(const struct ctfread_class *event_class);
struct function_call call_of(const struct call_class *class, const struct ctfread_item *event);
uint64_t call_duration(const struct call_class *class, const struct ctfread_item *event);

/* The code that reported an entry, and from that, its `top`. */
struct place *call_place(struct symbols *symbols, const struct ctfread_item *event,
                         const struct function_call *entry);
uint64_t call_top(const struct function_call *entry, struct place *place);
