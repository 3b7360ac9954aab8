/* The heap: which blocks are live, and what each stack allocated, held at the peak and leaked. */
#include "common/format/heap_sampling.h"
#include "tools/analysis/handlers.h"
#include "tools/analysis/live_sums.h"

/* A live block is one word: its size, its stack's index, and whether it was born in the window. */
enum { SIZE_SHIFT = STACK_BITS + 1, BLOCK_COUNTS = 1 << STACK_BITS };
#define SIZE_MOST (UINT64_MAX >> SIZE_SHIFT)

static uint64_t block_size(uint64_t block) {
  return block >> SIZE_SHIFT;
}

static struct heap_use *block_use(const struct memory *memory, uint64_t block) {
  return &memory->uses[block & (BLOCK_COUNTS - 1)];
}

/* What a block stands for: itself, unless the heap is sampled at a `distance`. */
static inline uint64_t bytes_for(uint64_t size, uint32_t distance) {
  size = size < SIZE_MOST ? size : SIZE_MOST;
  return distance ? (uint64_t)llround((double)size * heap_sample_weight(size, distance)) : size;
}

/* Whole blocks. `*owed` carries the rest to the next, so that rounding adds up to no bias. */
static uint64_t blocks_for(uint64_t size, uint32_t distance, double *owed) {
  if (!distance)
    return 1;
  *owed += heap_sample_weight(size, distance);
  long long whole = llround(*owed);
  *owed -= (double)whole;
  return whole;
}

void add_leak(struct heap_use *use, uint64_t size, uint32_t distance) {
  use->leaked += blocks_for(size, distance, &use->leaked_owed);
  use->leaked_bytes += bytes_for(size, distance);
  use->leaked_samples += distance != 0;
}

void add_heap_leak(struct analysis *analysis, const struct image *image, struct heap_use *use,
                   uint64_t size, uint32_t distance) {
  uint64_t blocks = use->leaked, bytes = use->leaked_bytes;
  add_leak(use, size, distance);
  /* By its number until allocators_finish(), which knows whether it is a leak. */
  const void *subject = (const void *)(use - analysis->memory.uses);
  ENTER(analysis, BREAKDOWN_LEAKS, subject, image->process, analysis->begin_ns, analysis->end_ns,
        [AMOUNT_COUNT] = use->leaked - blocks, [AMOUNT_BYTES] = use->leaked_bytes - bytes);
}

static void note_peaks(struct memory *memory, const struct image *image, int64_t now_ns) {
  note_peak(memory, now_ns);
  if (image->live_bytes > image->process->peak_bytes)
    image->process->peak_bytes = image->live_bytes;
}

static inline struct heap_use *release(struct memory *memory, struct image *image, uint64_t block) {
  struct heap_use *use = block_use(memory, block);
  uint64_t bytes = bytes_for(block_size(block), image->heap_distance);
  add_live(memory, use, -bytes);
  image->live_bytes -= bytes;
  return use;
}

static inline size_t use_of_event(struct analysis *analysis, const struct event *event) {
  struct memory *memory = &analysis->memory;
  const struct stack *stack = symbols_stack(analysis->symbols, event->item);
  memory->has_stacks |= stack != NULL;
  if (stack || !value_of(event, F_origin))
    return use_index(memory, stack);
  size_t index = use_index(
      memory, symbols_stack_of(analysis->symbols, event->item->trace, number(event, F_origin), 0));
  memory->uses[index].is_origin = index;
  return index;
}

static inline uint64_t asked_size(const struct event *event) {
  uint64_t size = number(event, F_size);
  if (value_of(event, F_nmemb) && __builtin_mul_overflow(size, number(event, F_nmemb), &size))
    return SIZE_MOST;
  return size < SIZE_MOST ? size : SIZE_MOST;
}

static __attribute__((noinline)) void show(struct analysis *analysis, const struct event *event,
                                           size_t index, uint64_t blocks, uint64_t bytes) {
  const struct heap_use *use = &analysis->memory.uses[index];
  const struct allocation allocation = {
      thread_of(analysis, event),        event->item, asked_size(event), blocks, bytes,
      use->is_origin ? NULL : use->stack};
  ENTER_EVENT(analysis, BREAKDOWN_HEAP, allocation.stack,
              event, [AMOUNT_COUNT] = blocks, [AMOUNT_BYTES] = bytes);
  for (size_t i = 0; i < analysis->observer_count; i++)
    if (analysis->observers[i]->allocation)
      analysis->observers[i]->allocation(analysis->observers[i], &allocation);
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
    check_other_allocator(image, event->info->name);
  size_t index = use_of_event(analysis, event), known = image->blocks.count;
  if (analysis->observer_count && event->counts)
    show(analysis, event, index, 1, size);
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
  add_live(memory, use, size);
  image->live_bytes += size;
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

/* No address has this key. */
static uint64_t sample_key(const struct event *event) {
  return number(event, F_id) | 1ULL << 63;
}

void on_sample_block(struct analysis *analysis, struct event *event) {
  struct memory *memory = &analysis->memory;
  struct image *image = event->image;
  uint64_t size = asked_size(event), bytes = bytes_for(size, image->heap_distance);
  if (!image->selected)
    return;
  if (image->has_other_allocator)
    check_other_allocator(image, lasting_text(analysis, ctfread_field(event->item, "call")));
  size_t index = use_of_event(analysis, event);
  struct heap_use *use = &memory->uses[index];
  if (!number(event, F_id)) {
    memory->samples_lost++;
    image->process->lacks_peak = true;
  } else if (!image->lacks_frees && !map_find(&image->blocks, sample_key(event))) {
    map_put(&image->blocks, sample_key(event))->value =
        size << SIZE_SHIFT | (event->counts ? BLOCK_COUNTS : 0) | index;
    add_live(memory, use, bytes);
    image->live_bytes += bytes;
  }
  if (event->counts) {
    uint64_t blocks = blocks_for(size, image->heap_distance, &use->allocations_owed);
    show(analysis, event, index, blocks, bytes);
    use->samples++;
    use->allocations += blocks;
    use->bytes += bytes;
    image->process->allocations += blocks;
    note_peaks(memory, image, event->time_ns);
  }
}

void on_free_sample(struct analysis *analysis, struct event *event) {
  struct map_entry *entry = map_find(&event->image->blocks, sample_key(event));
  if (entry) {
    release(&analysis->memory, event->image, entry->value);
    map_remove(&event->image->blocks, entry);
  }
}

void memory_window_opens(struct analysis *analysis) {
  for (size_t i = 0; i < analysis->image_count; i++)
    if (analysis->images[i])
      note_peaks(&analysis->memory, analysis->images[i], analysis->begin_ns);
  note_peak(&analysis->mapped, analysis->begin_ns);
}

void memory_let_go(struct analysis *analysis, struct image *image, bool leaks) {
  image->lost_frees |= image->displaced.count != 0;
  leaks = leaks && !image->lost_frees && coverage_shows_leaks(analysis, image, HOLDING_SAMPLE);
  for (size_t i = 0; i < image->blocks.size; i++) {
    const struct map_entry *entry = &image->blocks.entries[i];
    if (!entry->key)
      continue;
    struct heap_use *use = release(&analysis->memory, image, entry->value);
    if (leaks && entry->value & BLOCK_COUNTS)
      add_heap_leak(analysis, image, use, block_size(entry->value), image->heap_distance);
  }
  map_free(&image->blocks);
  map_free(&image->displaced);
}

void memory_end_image(struct analysis *analysis, struct image *image, bool leaks) {
  memory_let_go(analysis, image, leaks);
  mappings_let_go(analysis, image, leaks);
  image->holds_samples = false;
}

static void finish_uses(struct memory *memory) {
  for (struct heap_use *use = memory->uses; use < memory->uses + memory->use_count; use++) {
    settle(memory, use);
    /* The tracer's table may have what the rings have lost. */
    if (use->leaked_bytes > use->bytes) {
      use->bytes = use->leaked_bytes;
      use->allocations = use->leaked > use->allocations ? use->leaked : use->allocations;
      use->samples = use->leaked_samples;
    }
  }
}

void memory_finish(struct analysis *analysis) {
  struct memory *memory = &analysis->memory;
  for (size_t i = 0; i < analysis->image_count; i++) {
    struct image *image = analysis->images[i];
    if (!image)
      continue;
    bool leaks = !image->process->in_exec;
    memory->cut_short += leaks && memory_is_held(image) && image->process->end != END_EXITED;
    memory_end_image(analysis, image, leaks);
  }
  finish_uses(memory);
  finish_uses(&analysis->mapped);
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
    const struct heap_use *use = block_use(&analysis->memory, entry->value);
    return use->is_origin ? NULL : use->stack;
  }
  return NULL;
}
