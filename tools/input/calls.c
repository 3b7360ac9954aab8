/* Reads the events of instrumented functions; see calls.h. */
#include "tools/input/calls.h"

#include <stdlib.h>

#include "tools/util/message.h"

static struct call_list *list_of(struct call_index *index, uint64_t key, bool needs_room) {
  struct map *lists = &((struct call_map *)index)->lists;
  struct call_list *list = map_pointer(lists, key);
  if (!needs_room || (list && list->count < list->capacity))
    return list;
  struct call_list *larger = call_list_move(list, must_have(malloc(call_list_next_size(list))));
  free(list);
  return map_put(lists, key)->pointer = larger;
}

void call_map_start(struct call_map *map,
                    void (*was_left)(struct call_index *, const struct function_call *)) {
  *map = (struct call_map){.index = {list_of, was_left}};
}

void call_map_free(struct call_map *map) {
  for (size_t i = 0; i < map->lists.size; i++) {
    struct call_list *list = map->lists.entries[i].key ? map->lists.entries[i].pointer : NULL;
    while (list && list->count)
      map->index.was_left(&map->index, &list->calls[--list->count]);
    free(list);
  }
  map_free(&map->lists);
}

struct call_class call_class_of(const struct ctfread_class *event_class) {
#define MEMBER(name) ctfread_class_member(event_class, CTFREAD_PAYLOAD, #name)
  return (struct call_class){MEMBER(function), MEMBER(call_site), MEMBER(sp),
                             MEMBER(fp),       MEMBER(code),      MEMBER(duration)};
}

static uint64_t number_at(const struct ctfread_item *event, int member) {
  return member < 0 ? 0 : event->scope[CTFREAD_PAYLOAD]->members[member].u;
}

struct function_call call_of(const struct call_class *class, const struct ctfread_item *event) {
  return (struct function_call){number_at(event, class->function),
                                number_at(event, class->call_site), number_at(event, class->sp),
                                number_at(event, class->fp), .code = number_at(event, class->code)};
}

uint64_t call_duration(const struct call_class *class, const struct ctfread_item *event) {
  return number_at(event, class->duration);
}

struct place *call_place(struct symbols *symbols, const struct ctfread_item *event,
                         const struct function_call *entry) {
  return symbols_place(symbols, event->trace, entry->code - 1);
}

uint64_t call_top(const struct function_call *entry, struct place *place) {
  uint64_t top = place_frame_top(place, entry->sp, entry->sp + (uint32_t)(entry->fp - entry->sp));
  return top - entry->sp < CALL_FRAME_MOST ? top : 0;
}
