/* Durations: the clock as programs read it, and the ends of scopes. */
#include "libctftrace/event/event.h"
#include "libctftrace/event/wake.h"
#include "libctftrace/state/threads.h"

uint64_t ctftrace_now(void) {
  /* A muted thread may be under strict seccomp, where reading a clock is fatal. */
  return thread_is_muted() ? 0 : process_ticks();
}

/* Until the frequency is fixed, it is measured again each time the recording's age has doubled.
 * No span is longer than that age, so none is off by more than a few readings' error. */
static double ns_per_tick(struct trace_clock *clock, uint64_t now) {
  static uint64_t good_until, origin;
  static double scale;
  double value;
  if (now < LOAD_ACQUIRE(good_until) && LOAD(origin) == clock->origin.ticks) {
    __atomic_load(&scale, &value, __ATOMIC_RELAXED);
    return value;
  }
  value = 1e9 / (double)clock_frequency(clock);
  __atomic_store(&scale, &value, __ATOMIC_RELAXED);
  STORE(origin, clock->origin.ticks);
  STORE_RELEASE(good_until, LOAD(clock->frequency) ? UINT64_MAX : 2 * now - clock->origin.ticks);
  return value;
}

static uint64_t between(uint64_t began, uint64_t now) {
  struct trace_clock *clock = is_recording() ? &process.recording.page->clock : NULL;
  if (!clock || began < clock->origin.ticks || now <= began)
    return 0;
  if (!process.counts_cycles)
    return now - began;
  return (int64_t)((double)(int64_t)(now - began) * ns_per_tick(clock, now));
}

uint64_t ctftrace_elapsed(uint64_t ticks) {
  return between(ticks, ctftrace_now());
}

/* One reading of the clock serves both the duration and the event's time. */
static void write_end(ctftrace_site *end, uint64_t began, const void *caller) {
  uint64_t now = ctftrace_now(), duration = between(began, now);
  event_write(end, &duration, sizeof duration, 0, caller, now);
}

void ctftrace_scope_end(ctftrace_site *end, uint64_t ticks) {
  if (ctftrace_on_(end))
    write_end(end, ticks, __builtin_return_address(0));
}

static struct thread *thread_with_spans(void) {
  if (thread_is_muted())
    return NULL;
  process_check();
  return thread_get();
}

static void forget_span(struct thread *thread, unsigned index) {
  for (thread->span_count--; index < thread->span_count; index++)
    thread->spans[index] = thread->spans[index + 1];
}

void ctftrace_span_begin(ctftrace_site *end, uint64_t ticks) {
  struct thread *thread = ctftrace_on_(end) ? thread_with_spans() : NULL;
  if (!thread)
    return;
  if (thread->span_count >= SPANS) /* The oldest is the likeliest never to end. */
    forget_span(thread, 0);
  /* The place is taken first, so that a signal handler's spans go above it. */
  unsigned index = thread->span_count++ % SPANS;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  thread->spans[index] = (struct open_span){ctftrace_slot_(end), ticks ? ticks : ctftrace_now()};
}

void ctftrace_span_end(ctftrace_site *end) {
  struct thread *thread = ctftrace_on_(end) ? thread_with_spans() : NULL;
  if (!thread)
    return;
  uint64_t began = 0;
  for (unsigned i = smaller(thread->span_count, SPANS); i-- && !began;)
    if (thread->spans[i].slot == ctftrace_slot_(end)) {
      began = thread->spans[i].ticks;
      forget_span(thread, i);
    }
  write_end(end, began, __builtin_return_address(0));
}
