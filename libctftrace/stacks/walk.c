/* The walk, and the table of steps that keeps libunwind and all locks out of its usual path. */
#include "libctftrace/stacks/walk.h"

#include "common/base/table.h"
#include "common/elf/peek.h"
#include "libctftrace/stacks/bounds.h"
#include "libctftrace/stacks/modules.h"
#include "libctftrace/stacks/steps.h"
#include "libctftrace/state/lock.h"
#include "libctftrace/state/own.h"

/* Stack memory belongs to other functions, whatever a sanitizer thinks of it. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread")))
#define INLINE static inline __attribute__((always_inline)) UNCHECKED

enum {
  MAX_PLACES = 1 << 18, /* Steps from further addresses are worked out at each use. */
  MAX_OWN_FRAMES = 16,
  MAX_GUESSED_FRAME = 256 << 10,
  /* Only one wrong guess in so many is corrected, or threads would fight over the guesses. */
  CORRECTION_PERIOD = 4093,
};

/* What is known about one code address. */
struct place {
  table_key at;
  const struct module *module;
  struct place *usual_caller; /* A guess that saves a search, and lets the processor run ahead. */
  /* The step again, unpacked. Unless it is a STEP_PLAIN, no stack has room for `frame_size`. */
  uintptr_t frame_size;
  int32_t address_offset, fp_offset;
  uint64_t hash; /* Of `at` and `module`. */
  struct step step;
};

static void set_step(struct place *place, const struct module *module, struct step step) {
  place->step = step;
  place->frame_size =
      step.kind == STEP_PLAIN && step.sp.offset > 0 ? (uintptr_t)step.sp.offset : UINTPTR_MAX;
  place->address_offset = step.address.offset;
  place->fp_offset = step.fp.offset;
  place->hash = place->at ^ hash_add(0, (uintptr_t)module);
}

static struct table *places;

/* A place is rewritten only once its module is gone, and so when no other thread can be using it:
 * one that runs the new module's code fails to confirm the old one, and waits for the lock. */
static void learn(struct place *place) {
  process_lock();
  struct place *known = table_find(&places, sizeof *known, place->at);
  if (known && known->module == place->module) {
    set_step(place, place->module, known->step);
  } else {
    set_step(place, place->module, step_work_out(&place->module->object, place->at));
    if (known) {
      set_step(known, place->module, place->step);
      __atomic_store_n(&known->module, place->module, __ATOMIC_RELEASE);
    } else {
      table_add(&places, place, sizeof *place, MAX_PLACES);
    }
  }
  process_unlock();
}

/* Generated code comes and goes, so its addresses stay out of the table. */
__attribute__((noinline)) static void find_slowly(struct place *place, uintptr_t at,
                                                  bool interrupted) {
  *place = (struct place){.at = at, .module = module_at(at)};
  set_step(place, place->module, (struct step){.kind = STEP_END});
  if (!steps_ready())
    return;
  if (place->module)
    learn(place);
  else if (interrupted && peek_readable(at) == PEEK_NO)
    set_step(place, NULL, step_from_entry());
  else
    set_step(place, NULL, step_by_guess());
}

struct walker {
  struct frame frame;
  struct bounds bounds;
  uintptr_t top; /* A plain step may read up to here. It is `frame.sp` where none may be taken. */
  bool interrupted;               /* The frame is not at a call. */
  struct place *place;            /* Of the frame before, until find_place() moves it on. */
  const struct module *confirmed; /* The last one, other than a permanent one, found in place. */
};

INLINE bool still_holds(struct walker *walker, const struct place *place) {
  /* Pairs with the release in learn(). */
  const struct module *module = __atomic_load_n(&place->module, __ATOMIC_ACQUIRE);
  if (__builtin_expect(module->permanent, 1) || module == walker->confirmed)
    return true;
  if (!module_is_at(module, walker->frame.at))
    return false;
  walker->confirmed = module;
  return true;
}

INLINE const struct place *find_place(struct walker *walker, struct place *spare) {
  uintptr_t at = walker->frame.at;
  struct place **usual = &walker->place->usual_caller;
  struct place *guess = __atomic_load_n(usual, __ATOMIC_ACQUIRE), *place = guess;
  if (__builtin_expect(!guess || guess->at != at || !still_holds(walker, guess), 0)) {
    place = table_find(&places, sizeof *place, at);
    if (!place || !still_holds(walker, place))
      find_slowly(place = spare, at, walker->interrupted);
    else if (!guess || ++own()->wrong_guesses % CORRECTION_PERIOD == 0)
      __atomic_store_n(usual, place, __ATOMIC_RELEASE);
  }
  walker->place = place;
  return place;
}

INLINE bool evaluate(struct walker *walker, struct source source, uintptr_t caller_sp,
                     uintptr_t *value) {
  const struct frame *frame = &walker->frame;
  uintptr_t base = source.base == BASE_FP          ? frame->fp
                   : source.base == BASE_SP        ? frame->sp
                   : source.base == BASE_CALLER_SP ? caller_sp
                   : source.base == BASE_LINK      ? frame->link
                                                   : 0;
  *value = base + source.offset;
  if (!source.stored)
    return true;
  if (*value % sizeof *value)
    return false;
  if (*value < walker->bounds.low || *value >= walker->bounds.high) {
    walker->bounds = bounds_moved(walker->bounds, *value);
    if (!walker->bounds.high)
      return false;
  }
  *value = *(const uintptr_t *)*value;
  return true;
}

INLINE bool take_any_step(struct walker *walker, const struct step *step) {
  struct frame *frame = &walker->frame;
  uintptr_t sp, fp, address;
  if (step->kind == STEP_END ||
      (step->kind == STEP_GUESS && frame->fp - frame->sp > MAX_GUESSED_FRAME) ||
      !evaluate(walker, step->sp, 0, &sp) || !evaluate(walker, step->address, sp, &address))
    return false;
  /* An interrupted epilogue may have given up the slot; the caller need not depend on it. */
  if (!evaluate(walker, step->fp, sp, &fp))
    fp = 0;
  walker->interrupted = step->kind == STEP_SIGNAL;
  *frame = (struct frame){plain_address(address) - !walker->interrupted, sp, fp, 0};
  return walker->interrupted || address > PEEK_BLOCK;
}

/* Only take_any_step() ends an interruption, and forgets the link register. */
INLINE void find_top(struct walker *walker) {
  uintptr_t sp = walker->frame.sp;
  bool is_plain = !walker->interrupted && !walker->frame.link && sp >= walker->bounds.low &&
                  sp <= walker->bounds.high;
  walker->top = is_plain ? walker->bounds.high : sp;
}

INLINE bool take_step(struct walker *walker, const struct place *place) {
  struct frame *frame = &walker->frame;
  uintptr_t sp = frame->sp;
  if (__builtin_expect(place->frame_size > walker->top - sp, 0)) {
    bool goes_on = take_any_step(walker, &place->step);
    find_top(walker);
    return goes_on;
  }
  uintptr_t address = *(const uintptr_t *)(sp + place->address_offset);
  /* Where fp is not saved the offset is 0, so the read is harmless and needs no branch. */
  uintptr_t saved_fp = *(const uintptr_t *)(sp + place->fp_offset);
  frame->fp = place->step.fp.stored ? saved_fp : frame->fp;
  frame->at = plain_address(address) - 1;
  frame->sp = sp + place->frame_size;
  return address > PEEK_BLOCK;
}

INLINE bool reach_caller(struct walker *walker, uintptr_t caller, struct place *spare) {
  for (int skipped = 0; skipped < MAX_OWN_FRAMES; skipped++) {
    if (!take_step(walker, find_place(walker, spare)))
      return false;
    if (walker->frame.at == caller - 1)
      return true;
  }
  return false;
}

INLINE struct walker walker_at_start(const struct walk *walk, struct place *spare) {
  struct bounds bounds = bounds_at(walk->caller ? walk->start.sp : (uintptr_t)spare);
  struct walker walker = {
      walk->start, {bounds.low, bounds.high}, .interrupted = !walk->caller, .place = spare};
  find_top(&walker);
  return walker;
}

INLINE uint64_t run(const struct walk *walk, void **frames, size_t *count) {
  struct place spare = {0};
  struct walker walker = walker_at_start(walk, &spare);
  size_t left = walk->max_frames;
  if (walk->caller &&
      (left == 1 || !steps_ready() || !reach_caller(&walker, walk->caller, &spare))) {
    walker.frame.at = walk->caller - 1;
    left = 1;
  }
  uint64_t hash = 1;
  const struct place *place;
  do {
    place = find_place(&walker, &spare);
    hash = hash_add(hash, place->hash);
    if (frames) {
      if (!module_names_rightly(place->module ? module_at(walker.frame.at) : NULL))
        break;
      frames[(*count)++] = (void *)(walker.frame.at + 1);
    }
  } while (--left && take_step(&walker, place));
  return hash | 1;
}

UNCHECKED uint64_t walk_hash(const struct walk *walk) {
  return run(walk, NULL, NULL);
}

UNCHECKED uint64_t walk_frames(const struct walk *walk, void **frames, size_t *count) {
  *count = 0;
  return run(walk, frames, count);
}

UNCHECKED uintptr_t walk_out_of_module(const struct walk *walk, uintptr_t ignored) {
  struct place spare = {0};
  struct walker walker = walker_at_start(walk, &spare);
  if (!steps_ready() || !reach_caller(&walker, walk->caller, &spare))
    return walk->caller;
  for (size_t left = walk->max_frames; left; left--) {
    const struct place *place = find_place(&walker, &spare);
    if (!module_holds(place->module, walk->caller) && !module_holds(place->module, ignored))
      return walker.frame.at + 1;
    if (!take_step(&walker, place))
      break;
  }
  return walk->caller;
}
