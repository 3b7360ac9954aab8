/* What is not in the heap's figures: allocators that the tracer cannot reach, and the blocks that
 * the C and C++ libraries keep for themselves. */
#include "tools/analysis/handlers.h"
#include "tools/symbols/ownership.h"

void on_other_allocator(struct analysis *analysis, struct event *event) {
  analysis->memory.other_allocators++;
  event->image->has_other_allocator = true;
  event->image->process->other_allocators++;
}

/* A malloc that passes its calls on to the next one hides nothing. */
void check_other_allocator(struct image *image, const char *call) {
  if (strcmp(call, "malloc") != 0)
    return;
  image->has_other_allocator = false;
  image->process->other_allocators--;
}

static bool declares_other_allocator(const struct ctfread *reader) {
  for (size_t i = 0; i < ctfread_class_count(reader); i++)
    if (!strcmp(ctfread_class_name(ctfread_class_at(reader, i)), "libc_mem:other_allocator"))
      return true;
  return false;
}

/* A forked child does not repeat its parent's event, and a ring may have overwritten that. The
 * class stays declared, and then a process with no allocations is in doubt. */
static void find_unseen_heaps(struct analysis *analysis) {
  struct memory *memory = &analysis->memory;
  bool is_declared = declares_other_allocator(analysis->reader);
  DICT_EACH(struct process, process, analysis->processes) {
    bool may_lack_event = !memory->other_allocators || (process->image && process->image->forked);
    process->heap_is_unseen =
        process->other_allocators || (is_declared && may_lack_event && !process->allocations);
    if (process->heap_is_unseen && process_counts(analysis, process) && !memory->unseen_in)
      memory->unseen_in = process;
  }
}

/* Gives each account the stack of its use, and drops those that are no leaks. */
static void settle_leaks(struct breakdown *leaks, const struct heap_use *uses) {
  struct breakdown settled = {0};
  DICT_EACH(const struct account, account, leaks->accounts) {
    const struct heap_use *use = &uses[(uintptr_t)account->subject];
    struct entry sum = account_sum(account);
    if (use->leaked)
      breakdown_add(&settled, use->is_origin ? NULL : use->stack, account->owner, &sum);
  }
  breakdown_free(leaks);
  *leaks = settled;
}

void allocators_finish(struct analysis *analysis) {
  struct memory *memory = &analysis->memory;
  find_unseen_heaps(analysis);
  for (struct heap_use *use = memory->uses; use < memory->uses + memory->use_count; use++)
    if (use->leaked && use->stack && runtime_keeps(use->stack)) {
      memory->runtime_bytes += use->leaked_bytes;
      use->leaked = use->leaked_bytes = use->leaked_samples = 0;
    }
  if (analysis->breakdowns)
    settle_leaks(&analysis->breakdowns[BREAKDOWN_LEAKS], memory->uses);
  for (struct heap_use *use = memory->uses; use < memory->uses + memory->use_count; use++)
    if (use->is_origin) {
      add_use(memory->uses, use);
      *use = (struct heap_use){0};
    }
}
