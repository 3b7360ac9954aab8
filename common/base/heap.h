/* A binary heap in the caller's array of pointers, with the first by `is_before` at index 0. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct heap {
  void **items;
  size_t count;
  bool (*is_before)(const void *, const void *);
};

/* Call after the item at `index` has become later. */
static inline void heap_sink(struct heap *heap, size_t index) {
  for (size_t child; (child = 2 * index + 1) < heap->count; index = child) {
    child += child + 1 < heap->count && heap->is_before(heap->items[child + 1], heap->items[child]);
    if (!heap->is_before(heap->items[child], heap->items[index]))
      return;
    void *item = heap->items[index];
    heap->items[index] = heap->items[child];
    heap->items[child] = item;
  }
}

static inline void heap_build(struct heap *heap) {
  for (size_t index = heap->count / 2; index--;)
    heap_sink(heap, index);
}

static inline void heap_pop(struct heap *heap) {
  heap->items[0] = heap->items[--heap->count];
  heap_sink(heap, 0);
}
