/* Gives each distinct stack a number. A stack is known by a 64-bit hash alone: among as many as
 * the table holds, two share one in fewer than one of 200 million runs. */
#include "libctftrace/stacks/stacks.h"

#include "common/base/log.h"
#include "common/base/table.h"
#include "libctftrace/stacks/modules.h"
#include "libctftrace/stacks/steps.h"
#include "libctftrace/stacks/walk.h"
#include "libctftrace/state/host.h"
#include "libctftrace/state/lock.h"
#include "libctftrace/state/notes.h"
#include "libctftrace/state/process.h"

/* A quarter of the table is kept for the callers that stand in for stacks past the limit. */
enum { MAX_ENTRIES = 1 << 18, MAX_STACKS = MAX_ENTRIES / 4 * 3 };
/* 32 MiB of notes, which leaves the rings half of a container's shared memory. */
enum { MAX_FRAMES_NOTED = 4 << 20 };

#pragma weak ctftrace_preloaded_2

struct stack {
  table_key hash;
  uint32_t id;
  uint32_t noted_in; /* A process.epoch. */
};

static struct table *stacks;
static uint32_t last_id;
/* The epoch in which whole stacks, and then callers too, have run out of room. */
static uint32_t stacks_full_in, callers_full_in;

static bool is_current(const uint32_t *number) {
  /* Pairs with the release in store(): the note comes before any event that names it. */
  return LOAD_ACQUIRE(*number) == LOAD(process.epoch);
}

static uint32_t noted_id(uint64_t hash) {
  const struct stack *stack = table_find(&stacks, sizeof *stack, hash);
  return stack && is_current(&stack->noted_in) ? stack->id : 0;
}

static uint32_t *full_in(const struct walk *walk) {
  return walk->max_frames > 1 ? &stacks_full_in : &callers_full_in;
}

static void run_out_of_room(const struct walk *walk) {
  if (is_recording() && !is_current(&stacks_full_in))
    log_line("%.*s[%u]: no room for more than %u distinct call stacks; new ones are cut to their "
             "caller. Ask for stacks on fewer events",
             NAME_SIZE, program_name(), process.pid, last_id);
  __atomic_store_n(full_in(walk), process.epoch, __ATOMIC_RELAXED);
}

/* Wrappers stand between the program's frames, as where a thread starts; untraced, they would not.
 * Without the preload library, the runtime may be part of the program itself. */
static size_t without_our_own(void **frames, size_t count) {
  if (!&ctftrace_preloaded_2 || !count)
    return count;
  const struct module *preload = module_at((uintptr_t)&ctftrace_preloaded_2);
  const struct module *runtime = module_at((uintptr_t)&stacks);
  size_t kept = 1;
  for (size_t i = 1; i < count; i++)
    if (!module_holds(preload, (uintptr_t)frames[i]) &&
        !module_holds(runtime, (uintptr_t)frames[i]))
      frames[kept++] = frames[i];
  return kept;
}

/* Walks again to get the frames, so that the usual path needs no room for them. */
static uint32_t store(const struct walk *walk) {
  static void *frames[STACK_MAX_FRAMES];
  static size_t frames_noted;
  static uint32_t counted_in;
  frames_noted = is_current(&counted_in) ? frames_noted : 0;
  counted_in = process.epoch;
  size_t count;
  struct stack fresh = {.hash = walk_frames(walk, frames, &count), .id = last_id + 1};
  if (!count)
    return 0;
  struct stack *stack = table_find(&stacks, sizeof *stack, fresh.hash);
  if (stack && is_current(&stack->noted_in))
    return stack->id;
  count = without_our_own(frames, count);
  if (!stack && (count == 1 || last_id < MAX_STACKS)) {
    last_id++;
    stack = table_add(&stacks, &fresh, sizeof fresh, MAX_ENTRIES);
  }
  if (!stack || (count > 1 && frames_noted > MAX_FRAMES_NOTED) ||
      !note_stack(stack->id, frames, count)) {
    run_out_of_room(walk);
    return 0;
  }
  frames_noted += count;
  __atomic_store_n(&stack->noted_in, process.epoch, __ATOMIC_RELEASE);
  return stack->id;
}

static inline uint32_t find_or_store(const struct walk *walk) {
  uint32_t id = noted_id(walk_hash(walk));
  if (id || is_current(full_in(walk)))
    return id;
  process_lock();
  id = store(walk);
  process_unlock();
  return id;
}

/* Inlined, as the frame that a walk starts from must stay as it is meanwhile. */
static inline __attribute__((always_inline)) uint32_t id_of(struct walk *walk) {
  uint32_t id = find_or_store(walk);
  if (id)
    return id;
  walk->max_frames = 1;
  return find_or_store(walk);
}

uint32_t stack_of_caller(const void *caller) {
  struct walk walk = {.caller = (uintptr_t)caller, .max_frames = STACK_MAX_FRAMES};
  FRAME_HERE(walk.start);
  return caller ? id_of(&walk) : 0;
}

uint32_t short_stack_of_caller(const void *caller, unsigned max_frames) {
  if (!steps_ready())
    steps_prepare_in_place();
  struct walk walk = {.caller = (uintptr_t)caller, .max_frames = max_frames};
  FRAME_HERE(walk.start);
  return id_of(&walk);
}

uint32_t stack_of_context(void *ucontext) {
  const ucontext_t *context = ucontext;
  struct walk walk = {FRAME_OF(context->uc_mcontext), .max_frames = STACK_MAX_FRAMES};
  return walk.start.sp ? id_of(&walk) : 0;
}

void stacks_prepare(bool asked_for) {
  static bool tried;
  if (!__atomic_exchange_n(&tried, true, __ATOMIC_RELAXED)) {
    const char *obstacle = steps_prepare();
    if (obstacle && asked_for)
      log_line("call stacks hold only the caller: %s", obstacle);
  }
}
