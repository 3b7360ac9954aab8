/* Picks the samples of the heap, and gives them and mappings their stacks; see memory_hooks.h. */
#include "libctftrace/lifecycle/memory_hooks.h"

#include "common/base/sys.h"
#include "common/base/table.h"
#include "libctftrace/event/registry.h"
#include "libctftrace/event/wake.h"
#include "libctftrace/stacks/stacks.h"
#include "libctftrace/stacks/steps.h"

uint32_t ctftrace_hook_origin(ctftrace_site *site, const void *caller) {
  enum { FRAMES = 16 }; /* Enough to get out of libc, and too few to make endless variety. */
  if (thread_is_muted())
    return 0;
  process_check();
  const struct event_class *class = is_recording() ? class_of(site) : NULL;
  return class && !(LOAD(class->plan) & PLAN_STACK) ? short_stack_of_caller(caller, FRAMES) : 0;
}

static bool is_sampling(void) {
  if (!thread_is_muted())
    process_check();
  if (!is_recording() && !thread_is_muted()) {
    process_lock();
    if (!is_recording())
      STORE(ctftrace_hook_heap.is_whole, true);
    process_unlock();
  }
  return is_recording() && !LOAD(ctftrace_hook_heap.is_whole) && process_settings()->heap_distance;
}

static void draw_countdown(void) {
  own()->heap.countdown =
      heap_draw_countdown(&own()->heap.random, process_settings()->heap_distance);
}

bool ctftrace_hook_sample(const void *block, size_t size, const void *caller, uint64_t *id) {
  if (!is_sampling())
    return false;
  if (own()->heap.epoch != LOAD(process.epoch)) {
    own()->heap.epoch = LOAD(process.epoch);
    own()->heap.random = hash_add(hash_add(process_ticks(), process.pid), (uintptr_t)own());
    draw_countdown();
    if (heap_passes(&own()->heap.countdown, size))
      return false;
  }
  draw_countdown();
  if (thread_is_muted())
    return false;
  *id = sample_add(block, size, stack_of_caller(caller));
  return true;
}

uint64_t ctftrace_hook_sample_at(const void *block) {
  if (!thread_is_muted())
    process_check();
  return sample_find(block);
}

bool ctftrace_hook_sample_freed(const void *block, uint64_t id) {
  return sample_remove(block, id);
}

/* In stream mode the events tell it all. */
static bool holds_mappings(void) {
  if (thread_is_muted())
    return false;
  process_check();
  return is_recording() && process.flight;
}

static uint64_t end_of(const void *start, size_t size) {
  return round_up((uint64_t)(uintptr_t)start + size, page_size());
}

static void replace(const void *start, size_t size, struct mapping_origin origin) {
  if (origin.since)
    mapping_add((uintptr_t)start, end_of(start, size), origin);
  else
    mappings_cut((uintptr_t)start, end_of(start, size), UINT64_MAX);
}

void ctftrace_hook_mapped(const void *start, size_t size, const void *caller) {
  if (caller && !steps_ready())
    steps_prepare_in_place(); /* For the event's stack too. */
  if (!holds_mappings())
    return;
  uint32_t stack = stack_of_caller(caller); /* First, as a reader needs its note before `since`. */
  replace(start, size, (struct mapping_origin){caller ? process_ticks() : 0, stack, 0});
}

struct mapping_origin ctftrace_hook_remapping(const void *old) {
  return holds_mappings() ? mapping_origin_at((uintptr_t)old) : (struct mapping_origin){0};
}

void ctftrace_hook_remapped(struct mapping_origin origin, const void *old, size_t old_size,
                            const void *start, size_t size) {
  if (!holds_mappings())
    return;
  mappings_cut((uintptr_t)old, end_of(old, old_size), origin.last_id);
  if (size)
    replace(start, size, origin);
}
