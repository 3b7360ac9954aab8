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
  struct step step;
  struct place *usual_caller; /* A guess that saves a search, and lets the processor run ahead. */
};

static struct table *places;

/* A place is rewritten only once its module is gone, and so when no other thread can be using it:
 * one that runs the new module's code fails to confirm the old one, and waits for the lock. */
static void learn(struct place *place) {
  process_lock();
  struct place *known = table_find(&places, sizeof *known, place->at);
  if (known && known->module == place->module) {
    place->step = known->step;
  } else {
    place->step = step_work_out(&place->module->object, place->at);
    if (known) {
      known->step = place->step;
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
  *place = (struct place){at, module_at(at), {.kind = STEP_END}, NULL};
  if (!steps_ready())
    return;
  if (place->module)
    learn(place);
  else if (interrupted && peek_readable(at) == PEEK_NO)
    place->step = step_from_entry();
  else
    place->step = step_by_guess();
}

struct walker {
  struct frame frame;
  struct bounds bounds;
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

INLINE const struct step *find_place(struct walker *walker, struct place *spare) {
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
  return &place->step;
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

INLINE bool take_step(struct walker *walker, const struct step *step) {
  struct frame *frame = &walker->frame;
  uintptr_t sp = frame->sp, caller_sp = sp + step->sp.offset;
  if (__builtin_expect(step->kind != STEP_PLAIN || sp < walker->bounds.low ||
                           caller_sp > walker->bounds.high || caller_sp < sp,
                       0))
    return take_any_step(walker, step);
  uintptr_t address = *(const uintptr_t *)(sp + step->address.offset);
  /* Where fp is not saved the offset is 0, so the read is harmless and needs no branch. */
  uintptr_t saved_fp = *(const uintptr_t *)(sp + step->fp.offset);
  *frame = (struct frame){plain_address(address) - 1, caller_sp,
                          step->fp.stored ? saved_fp : frame->fp, 0};
  walker->interrupted = false;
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

INLINE uint64_t run(const struct walk *walk, void **frames, size_t *count) {
  struct place spare = {0};
  struct bounds bounds = bounds_at(walk->caller ? walk->start.sp : (uintptr_t)&spare);
  struct walker walker = {
      walk->start, {bounds.low, bounds.high}, .interrupted = !walk->caller, .place = &spare};
  size_t left = walk->max_frames;
  if (walk->caller &&
      (left == 1 || !steps_ready() || !reach_caller(&walker, walk->caller, &spare))) {
    walker.frame.at = walk->caller - 1;
    left = 1;
  }
  uint64_t hash = 1;
  const struct step *step;
  do {
    step = find_place(&walker, &spare);
    const struct module *module = walker.place->module;
    hash = hash_add(hash, walker.frame.at ^ hash_add(0, (uintptr_t)module));
    if (frames) {
      if (!module_names_rightly(module ? module_at(walker.frame.at) : NULL))
        break;
      frames[(*count)++] = (void *)(walker.frame.at + 1);
    }
  } while (--left && take_step(&walker, step));
  return hash | 1;
}

UNCHECKED uint64_t walk_hash(const struct walk *walk) {
  return run(walk, NULL, NULL);
}

UNCHECKED uint64_t walk_frames(const struct walk *walk, void **frames, size_t *count) {
  *count = 0;
  return run(walk, frames, count);
}
