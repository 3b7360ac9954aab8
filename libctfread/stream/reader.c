/* A reader's memory, and its queue of messages. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "libctfread/stream/reader.h"

struct notice {
  enum ctfread_item_kind kind;
  const struct ctfread_trace *trace;
  const char *message;
  struct notice *next;
};

void *reader_take(struct ctfread *reader, size_t size) {
  void *memory = pool_take(&reader->pool, size);
  reader->out_of_memory |= !memory;
  return memory;
}

/* To be freed; NULL if memory ran out. */
static char *formatted(struct ctfread *reader, const char *format, va_list list) {
  char *text;
  if (vasprintf(&text, format, list) >= 0)
    return text;
  reader->out_of_memory = true;
  return NULL;
}

static const char *kept(struct ctfread *reader, const char *text) {
  char *copy = text ? reader_take(reader, strlen(text) + 1) : NULL;
  return copy ? memcpy(copy, text, strlen(text) + 1) : "";
}

const char *reader_text(struct ctfread *reader, const char *format, ...) {
  va_list list;
  va_start(list, format);
  char *text = formatted(reader, format, list);
  va_end(list);
  const char *copy = kept(reader, text);
  free(text);
  return copy;
}

bool list_add(struct ctfread *reader, struct list *list, const void *item) {
  if (list->count == list->capacity) {
    size_t capacity = 2 * list->capacity + 1;
    void **items = reader_take(reader, capacity * sizeof *items);
    if (!items)
      return false;
    if (list->count)
      memcpy(items, list->items, list->count * sizeof *items);
    list->items = items;
    list->capacity = capacity;
  }
  list->items[list->count++] = (void *)item;
  return true;
}

bool reader_name(struct ctfread *reader, const void *owner, const char *name, const void *value) {
  reader->out_of_memory |= !names_put(&reader->names, owner, name, value);
  return !reader->out_of_memory;
}

bool store_reserve(struct ctfread *reader, struct frame_store *store, size_t slots) {
  if (slots < store->capacity)
    return true;
  free(store->values);
  store->values = calloc(slots + 1, sizeof *store->values);
  store->capacity = store->values ? slots + 1 : 0;
  reader->out_of_memory |= !store->values;
  return store->values;
}

void store_free(struct frame_store *store) {
  free(store->values);
  pool_free(&store->pool);
  *store = (struct frame_store){0};
}

void reader_notice(struct ctfread *reader, enum ctfread_item_kind kind,
                   const struct ctfread_trace *trace, const char *format, ...) {
  va_list list;
  va_start(list, format);
  char *text = formatted(reader, format, list);
  va_end(list);
  bool is_new = text && !names_find(&reader->names, &reader->notices, text);
  struct notice *notice = is_new ? reader_take(reader, sizeof *notice) : NULL;
  if (notice) {
    *notice = (struct notice){kind, trace, kept(reader, text), NULL};
    reader_name(reader, &reader->notices, notice->message, notice);
    *reader->notices_end = notice;
    reader->notices_end = &notice->next;
  }
  free(text);
}

const struct ctfread_item *take_notice(struct ctfread *reader) {
  const struct notice *notice = reader->notices;
  reader->notices = notice->next;
  if (!reader->notices)
    reader->notices_end = &reader->notices;
  reader->notice_item = (struct ctfread_item){
      .kind = notice->kind, .trace = notice->trace, .message = notice->message};
  return &reader->notice_item;
}
