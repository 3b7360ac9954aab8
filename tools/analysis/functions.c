/* Makes runs of the calls that -finstrument-functions reports.
 *
 * A jump or an exception leaves calls with no exit. Such a call is given up once a later entry or
 * exit shows that its part of the stack is in other use. Any other call that is not the caller of
 * the latest only leaves its thread: it may lie on a coroutine's stack, and still return. */
#include <stdlib.h>

#include "tools/analysis/handlers.h"
#include "tools/analysis/runs.h"
#include "tools/util/message.h"

/* Uninstrumented frames of up to this size may lie between a caller and its callee. Calls that are
 * further apart may be on two stacks. */
enum { SAME_STACK_MOST = 2048 };

struct image_calls {
  struct call_map map;
  struct analysis *analysis;
  int64_t now_ns;
};

static struct scope *function_of(struct analysis *analysis, const struct event *event) {
  uint64_t address = number(event, F_function);
  struct place *place = symbols_place(analysis->symbols, event->item->trace, address);
  const void *key[] = {NULL, place};
  bool fresh;
  struct scope *scope = dict_get(&analysis->scopes, key, sizeof key, sizeof *scope, &fresh);
  if (fresh) {
    const struct frame *frame = frame_outermost(place_frame(place));
    *scope = (struct scope){frame_label(analysis, frame), .is_function = true};
  }
  return scope;
}

void functions_forget_run(struct run *run) {
  calls_remove(&run->thread->image->calls->map.index, run->sp, run);
  if (run->caller)
    run->caller->callee = NULL;
  if (run->callee)
    run->callee->caller = NULL;
}

/* Gives up a run, which may be NULL, and all that it has called. */
static void give_up(struct image_calls *calls, struct run *run) {
  struct run *last = run;
  while (last && last->callee)
    last = last->callee;
  for (struct run *caller; last; last = caller) {
    caller = last == run ? NULL : last->caller;
    scope_abandon(calls->analysis, last, calls->now_ns);
  }
}

static void was_left(struct call_index *index, const struct function_call *call) {
  give_up((struct image_calls *)index, call->owner);
}

static struct image_calls *calls_of(struct analysis *analysis, const struct event *event) {
  struct image_calls *calls = event->image->calls;
  if (!calls) {
    calls = event->image->calls = must_have(malloc(sizeof *calls));
    call_map_start(&calls->map, was_left);
    calls->analysis = analysis;
  }
  calls->now_ns = event->time_ns;
  return calls;
}

static void ignore(struct call_index *index, const struct function_call *call) {
  (void)index, (void)call;
}

void functions_free(struct image *image) {
  if (!image->calls)
    return;
  image->calls->map.index.was_left = ignore;
  call_map_free(&image->calls->map);
  free(image->calls);
  image->calls = NULL;
}

static size_t depth_of(const struct frame *frame) {
  size_t depth = 0;
  while ((frame = frame->outer))
    depth++;
  return depth;
}

static const struct frame *outward(const struct frame *frame, size_t steps) {
  while (steps--)
    frame = frame->outer;
  return frame;
}

static bool is_same_function(struct place *one, struct place *other) {
  return frame_outermost(place_frame(one))->function ==
         frame_outermost(place_frame(other))->function;
}

/* An inlined call shares its host's frame, so only debug information can say that it was left:
 * the host is now at a place that lies outside it. `own` is 1 if that place is a callee's entry. */
static bool lies_outside(const struct run *run, struct place *now, size_t own) {
  const struct frame *entered = place_frame(run->entered_at), *at = place_frame(now);
  size_t depth = depth_of(entered), depth_now = depth_of(at);
  if (!depth || depth_now < own || !is_same_function(run->entered_at, now))
    return false;
  return depth_now < depth + own || outward(at, depth_now - depth)->function != entered->function;
}

/* Whether an entry shows that an open call, at or above it on its stack, has been left. */
static bool is_over(struct analysis *analysis, const struct event *event,
                    const struct function_call *entry, struct place *entered_at,
                    const struct function_call *open) {
  const struct run *run = open->owner;
  bool has_tops = entry->top && open->top;
  if (has_tops ? open->top <= entry->top : open->sp == entry->sp) {
    bool is_host = (!has_tops || open->top == entry->top) && open->call_site == entry->call_site &&
                   is_same_function(run->entered_at, entered_at);
    return !is_host || lies_outside(run, entered_at, 1);
  }
  if (open->sp + CALL_PUSHED_MOST < entry->top)
    return true;
  return place_frame(run->entered_at)->outer &&
         lies_outside(
             run, symbols_place(analysis->symbols, event->item->trace, entry->call_site - 1), 0);
}

/* The innermost call on the entry's stack that is still going on; or NULL. */
static struct run *find_caller(struct image_calls *calls, const struct event *event,
                               const struct function_call *entry, struct place *entered_at) {
  uint64_t low = entry->sp - CALL_PUSHED_MOST, high = (entry->top ?: entry->sp) + SAME_STACK_MOST;
  const struct function_call *open;
  while ((open = calls_innermost(&calls->map.index, entry->top ? low : entry->sp, high)))
    if (!open->owner)
      calls_remove(&calls->map.index, open->sp, NULL);
    else if (is_over(calls->analysis, event, entry, entered_at, open))
      give_up(calls, open->owner);
    else
      return open->owner;
  return NULL;
}

/* The thread is back in `run`, so functions that it entered since are on other stacks. */
static void return_to(struct thread *thread, const struct run *run) {
  if (!run->is_on_thread || run->thread != thread)
    return;
  for (struct run *inner = run->inner, *next; inner; inner = next) {
    next = inner->inner;
    if (inner->scope->is_function)
      run_leave_thread(inner);
  }
}

void on_function_entry(struct analysis *analysis, struct event *event) {
  if (event->info->call.sp < 0) { /* A trace of version 1 has only the order to go by. */
    scope_begin(analysis, event, function_of(analysis, event));
    return;
  }
  struct image_calls *calls = calls_of(analysis, event);
  struct function_call entry = call_of(&event->info->call, event->item);
  if (event->info->call.duration >= 0) { /* Its exit comes next, and has all that is needed. */
    calls_enter(&calls->map.index, &entry);
    return;
  }
  struct place *entered_at = call_place(analysis->symbols, event->item, &entry);
  entry.top = call_top(&entry, entered_at);
  scopes_make_room(analysis, event->time_ns);
  calls_drop_over(&calls->map.index, &entry, 0);
  struct run *caller = find_caller(calls, event, &entry, entered_at);
  if (caller) {
    give_up(calls, caller->callee);
    return_to(thread_of(analysis, event), caller);
  }
  struct run *run = entry.owner = scope_begin(analysis, event, function_of(analysis, event));
  run->is_exact = true;
  run->sp = entry.sp;
  run->entered_at = entered_at;
  if ((run->caller = caller))
    caller->callee = run;
  calls_enter(&calls->map.index, &entry);
}

void on_function_exit(struct analysis *analysis, struct event *event) {
  if (event->info->call.sp < 0) {
    scope_end(analysis, event, function_of(analysis, event));
    return;
  }
  struct image_calls *calls = calls_of(analysis, event);
  struct function_call call = call_of(&event->info->call, event->item);
  struct run *run = calls_leave(&calls->map.index, &call) ? call.owner : NULL;
  if (run)
    give_up(calls, run->callee);
  if (run && !duration_of(event) && spans_gap(run, event, run->half.time_ns))
    scope_abandon(analysis, run, event->time_ns);
  else
    end_run(analysis, event, run ? run->scope : function_of(analysis, event), run);
}
