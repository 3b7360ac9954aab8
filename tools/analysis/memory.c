/* The heap: which blocks are live, and what each stack allocated, held at the peak and leaked. */
#include <sys/mman.h>

#include "tools/analysis/event.h"
#include "tools/util/message.h"

/* A live block is one word: its size, its stack's index, and whether it was born in the window. */
enum { STACK_BITS = 23, SIZE_SHIFT = STACK_BITS + 1, BLOCK_COUNTS = 1 << STACK_BITS };
#define SIZE_MOST (UINT64_MAX >> SIZE_SHIFT)

static uint64_t block_size(uint64_t block) {
  return block >> SIZE_SHIFT;
}

static struct heap_use *block_use(const struct memory *memory, uint64_t block) {
  return &memory->uses[block & (BLOCK_COUNTS - 1)];
}

/* Copying every stack's bytes at each new peak would be slow. But a stack that has not changed
 * since the peak still holds what it held then, so it is enough to look just before a change. */
static void settle(const struct memory *memory, struct heap_use *use) {
  if (use->peak_seen != memory->peaks) {
    use->peak_seen = memory->peaks;
    use->peak_bytes = use->live_bytes;
  }
}

static void note_peaks(struct memory *memory, const struct image *image, int64_t now_ns) {
  if (memory->live_bytes > memory->peak_bytes) {
    memory->peak_bytes = memory->live_bytes;
    memory->peak_ns = now_ns;
    memory->peaks++;
  }
  if (image->live_bytes > image->process->peak_bytes)
    image->process->peak_bytes = image->live_bytes;
}

static struct heap_use *release(struct memory *memory, struct image *image, uint64_t block) {
  struct heap_use *use = block_use(memory, block);
  settle(memory, use);
  use->live_bytes -= block_size(block);
  image->live_bytes -= block_size(block);
  memory->live_bytes -= block_size(block);
  return use;
}

static size_t use_index(struct analysis *analysis, const struct event *event) {
  struct memory *memory = &analysis->memory;
  const struct stack *stack = symbols_stack(analysis->symbols, event->item);
  size_t index = stack && stack->index < BLOCK_COUNTS ? stack->index : 0;
  GROWN(memory->uses, memory->use_count, index).stack = index ? stack : NULL;
  return index;
}

static inline uint64_t asked_size(const struct event *event) {
  uint64_t size = number(event, F_size);
  if (value_of(event, F_nmemb) && __builtin_mul_overflow(size, number(event, F_nmemb), &size))
    return SIZE_MOST;
  return size < SIZE_MOST ? size : SIZE_MOST;
}

void on_allocate(struct analysis *analysis, struct event *event) {
  struct memory *memory = &analysis->memory;
  struct image *image = event->image;
  uint64_t address = number(event, F_ptr), size = asked_size(event);
  if (!address || !image->selected) {
    memory->failures += event->counts && size;
    return;
  }
  if (image->has_other_allocator)
    check_other_allocator(event);
  size_t index = use_index(analysis, event), known = image->blocks.count;
  if (image->lacks_frees) {
    memory->uses[index].allocations += event->counts;
    memory->uses[index].bytes += event->counts ? size : 0;
    image->process->allocations += event->counts;
    return;
  }
  struct map_entry *entry = map_put(&image->blocks, address);
  if (image->blocks.count == known) {
    /* Its free is not in the trace, or is a realloc in another thread that has yet to return. */
    release(memory, image, entry->value);
    map_put(&image->displaced, address)->pointer = event->stream;
    memory->missed_frees++;
  }
  entry->value = size << SIZE_SHIFT | (event->counts ? BLOCK_COUNTS : 0) | index;
  event->stream->last_allocated = address;

  struct heap_use *use = &memory->uses[index];
  settle(memory, use);
  use->live_bytes += size;
  image->live_bytes += size;
  memory->live_bytes += size;
  if (event->counts) {
    use->allocations++;
    use->bytes += size;
    image->process->allocations++;
    note_peaks(memory, image, event->time_ns);
  }
}

static void free_block(struct memory *memory, const struct event *event, uint64_t address) {
  struct image *image = event->image;
  if (image->lock_blocks.count)
    locks_end_with_block(image, address);
  struct map_entry *entry = map_find(&image->blocks, address);
  if (!entry) {
    /* A forked child frees its parent's blocks, and threads may free after the exit. */
    memory->missed_allocations +=
        address && event->counts && !image->forked && !image->process->end && !image->lacks_heap;
    return;
  }
  struct heap_use *use = release(memory, image, entry->value);
  use->short_lived += event->stream->last_allocated == address && entry->value & BLOCK_COUNTS;

  map_remove(&image->blocks, entry);
}

void on_free(struct analysis *analysis, struct event *event) {
  free_block(&analysis->memory, event, number(event, F_ptr));
}

void on_reallocate(struct analysis *analysis, struct event *event) {
  uint64_t old = number(event, F_in_ptr);
  struct map_entry *displaced = map_find(&event->image->displaced, old);
  if (displaced && displaced->pointer != event->stream) {
    map_remove(&event->image->displaced, displaced);
    analysis->memory.missed_frees--;
  } else if (number(event, F_ptr) || !asked_size(event)) {
    free_block(&analysis->memory, event, old);
  }
  on_allocate(analysis, event);
}

void on_map(struct analysis *analysis, struct event *event) {
  if (!event->counts || !number(event, F_ptr))
    return;
  if (number(event, F_flags) & MAP_ANONYMOUS) {
    analysis->memory.mappings++;
    analysis->memory.mapped_bytes += number(event, F_size);
  } else {
    analysis->memory.mapped_files++;
    on_descriptor_call(analysis, event);
  }
}

void memory_window_opens(struct analysis *analysis) {
  for (size_t i = 0; i < analysis->image_count; i++)
    if (analysis->images[i])
      note_peaks(&analysis->memory, analysis->images[i], analysis->begin_ns);
}

void memory_end_image(struct analysis *analysis, struct image *image, bool leaks) {
  image->lost_frees |= image->displaced.count != 0;
  leaks = leaks && !image->lost_frees && !coverage_hides_frees(analysis, image);
  for (size_t i = 0; i < image->blocks.size; i++) {
    const struct map_entry *entry = &image->blocks.entries[i];
    if (!entry->key)
      continue;
    struct heap_use *use = release(&analysis->memory, image, entry->value);
    if (leaks && entry->value & BLOCK_COUNTS) {
      use->leaked++;
      use->leaked_bytes += block_size(entry->value);
    }
  }
  map_free(&image->blocks);
  map_free(&image->displaced);
}

void memory_finish(struct analysis *analysis) {
  struct memory *memory = &analysis->memory;
  for (size_t i = 0; i < analysis->image_count; i++) {
    struct image *image = analysis->images[i];
    if (!image)
      continue;
    bool leaks = !image->process->in_exec;
    memory->cut_short += leaks && image->blocks.count && image->process->end != END_EXITED;
    memory_end_image(analysis, image, leaks);
  }
  for (size_t i = 0; i < memory->use_count; i++)
    settle(memory, &memory->uses[i]);
}

const struct stack *memory_allocator_of(struct analysis *analysis, const struct image *image,
                                        uint64_t address, uint64_t *block) {
  enum { ALIGNMENT = 8, REACH = 4096 };
  for (uint64_t back = address % ALIGNMENT; back < REACH; back += ALIGNMENT) {
    const struct map_entry *entry = map_find(&image->blocks, address - back);
    if (!entry)
      continue;
    if (back >= block_size(entry->value))
      return NULL;
    *block = address - back;
    return block_use(&analysis->memory, entry->value)->stack;
  }
  return NULL;
}
