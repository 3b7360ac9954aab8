/* Writes the events that the inline code cannot: at the end of a packet, in a signal handler that
 * interrupted a write, and those with contexts, stacks, conditions or missing fields. */
#include "libctftrace/event/event.h"

#include <signal.h>
#include <string.h>

#include "common/base/sanitizer.h"
#include "common/base/sys.h"
#include "libctftrace/ctf/description.h"
#include "libctftrace/event/registry.h"
#include "libctftrace/event/space.h"
#include "libctftrace/event/wake.h"
#include "libctftrace/event/watch.h"
#include "libctftrace/stacks/bounds.h"
#include "libctftrace/stacks/modules.h"
#include "libctftrace/stacks/stacks.h"
#include "libctftrace/state/draining.h"

struct event {
  struct event_values values;
  struct event_class *class;
  const void *caller;
  uint64_t time; /* 0: now. */
  struct thread *thread;
  struct lane *lane;
  struct route *route;
};

static uintptr_t *busy_mark(struct thread *thread, const struct lane *lane) {
  return lane == thread->lanes ? &ctftrace_thread.busy : (uintptr_t *)&lane->busy;
}

/* Whether the write that left this mark was abandoned, by a jump out of a signal handler. One that
 * is merely interrupted lies above us on the same stack, by a signal frame at least; or on another
 * stack, that of a coroutine which a handler has switched away from. */
static bool was_abandoned(uintptr_t mark, uintptr_t here) {
  enum { LEAST_SIGNAL_FRAME = 900, OTHER_STACK = 1 << 20 };
  stack_t stack = {0};
  /* ThreadSanitizer holds a signal back, and later calls the handler with no such frame. */
  if (mark - here >= (__tsan_acquire ? 1 : LEAST_SIGNAL_FRAME) && mark - here < OTHER_STACK)
    return false;
  if (mark - here + LEAST_SIGNAL_FRAME < 2 * LEAST_SIGNAL_FRAME)
    return true;
  if (sys_call(SYS_sigaltstack, NULL, &stack) != 0)
    return false;
  if (mark - (uintptr_t)stack.ss_sp < stack.ss_size)
    return !(stack.ss_flags & SS_ONSTACK) || mark < here;
  return !(stack.ss_flags & SS_ONSTACK) && mark < here && own_stack_has(here) &&
         own_stack_has(mark);
}

/* Tasks that share TLS race for lanes. The first one's mark is at the mercy of the inline code. */
static struct lane *shared_lane_enter(struct thread *thread, uintptr_t here) {
  for (struct lane *lane = thread->lanes + 1; lane < thread->lanes + LANES; lane++)
    if (__atomic_compare_exchange_n(&lane->busy, &(uintptr_t){0}, here, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED))
      return lane;
  return NULL;
}

/* Takes the first free lane; NULL where handlers are nested too deeply. */
static struct lane *lane_enter(struct thread *thread, uintptr_t here) {
  if (CTFTRACE_UNLIKELY_(thread->shared))
    return shared_lane_enter(thread, here);
  for (struct lane *lane = thread->lanes; lane < thread->lanes + LANES; lane++) {
    uintptr_t *mark = busy_mark(thread, lane), seen = LOAD(*mark);
    if ((CTFTRACE_LIKELY_(!seen) || was_abandoned(seen, here)) &&
        ctftrace_claim_(mark, seen, here)) {
      __atomic_signal_fence(__ATOMIC_SEQ_CST);
      return lane;
    }
  }
  return NULL;
}

static void lane_leave(struct thread *thread, struct lane *lane) {
  const struct ring_writer *writer = thread->lanes[0].routes[0].writer;
  const struct ctftrace_writer *exported = &thread->wiped->writer;
  if (lane == thread->lanes && writer && !process.all_by_call &&
      (exported->packet != writer->open.packet || exported->room != writer->open.room ||
       exported->base != ring_base(writer) || LOAD(exported->window) != writer->open.window ||
       exported->header_size != writer->open.header_size))
    thread_export(thread);
  lane->reserved = NULL;
  STORE_RELEASE(*busy_mark(thread, lane), 0);
}

/* With no standby, nothing would write what other threads commit while the process exits. So they
 * wait for their end, which is a moment away. Should it not come, the exiting thread's next event
 * takes theirs along. */
static void await_exit(void) {
  static THREAD_LOCAL bool has_waited;
  if (!has_waited && LOAD(process.late_thread) != &ctftrace_thread &&
      !process.recording.config->has_standby) {
    has_waited = true;
    for (uint64_t began = monotonic_ns();
         LOAD(process.phase) == PHASE_LATE && monotonic_ns() - began < 2 * SECOND;)
      sleep_ns(10 * MILLISECOND);
  }
}

/* Finds the event's class and lane. False: it is off, or has been counted as lost. */
static inline bool event_enter(struct event *event, ctftrace_site *site, uintptr_t here) {
  if (thread_is_muted())
    return false;
  process_check();
  if (!is_recording())
    return false;
  if (CTFTRACE_UNLIKELY_(LOAD(process.phase) == PHASE_LATE))
    await_exit();
  uint32_t epoch = LOAD(process.epoch);
  struct event_class *class = class_of(site);
  if (CTFTRACE_UNLIKELY_(!class || LOAD_ACQUIRE(class->epoch) != epoch)) {
    if (!ctftrace_resolve(site))
      return false;
    class = class_of(site);
  }
  event->values.class = event->class = class;
  if (!class || !(event->thread = thread_get()) || !(event->lane = lane_enter(event->thread, here)))
    return count_lost(epoch);
  if (CTFTRACE_LIKELY_(event->thread->epoch == epoch))
    return true;
  /* The thread has the rings of a later recording, where the class's id means another event. */
  lane_leave(event->thread, event->lane);
  return false;
}

static uint32_t writing_tid(struct thread *thread) {
  if (CTFTRACE_LIKELY_(!thread->borrowed))
    return thread->tid;
  long tid = sys_call(SYS_gettid);
  thread->borrowed = thread->shared || (tid > 0 && (uint32_t)tid != thread->tid);
  return tid > 0 ? (uint32_t)tid : thread->tid;
}

enum { CONTEXT_MAX = 32 };

static unsigned char *put32(unsigned char *at, uint32_t value) {
  return mempcpy(at, &value, sizeof value);
}

/* The fields between an event's header and its payload, as metadata.c declares them. */
static size_t make_context(const struct event *event, uint32_t plan, uint32_t tid,
                           unsigned char context[CONTEXT_MAX]) {
  unsigned char *at = context;
  unsigned fields = process.context;
  if (fields & CONTEXT_PID)
    at = put32(at, process.pid);
  if (fields & CONTEXT_TID)
    at = put32(at, tid);
  if (fields & CONTEXT_CPU)
    at = put32(at, current_cpu());
  if (fields & CONTEXT_CALLER) {
    modules_note_address(event->caller);
    at = mempcpy(at, &(uint64_t){(uintptr_t)event->caller}, sizeof(uint64_t));
  }
  if (fields & CONTEXT_PAYLOAD_SIZE)
    at = put32(at, event->values.size);
  if (event->values.missing)
    at = put32(at, event->values.missing);
  if (plan & PLAN_STACK) {
    void *fault = event->thread->fault_context;
    at = put32(at, fault ? stack_of_context(fault) : stack_of_caller(event->caller));
  }
  return at - context;
}

/* Writes all that comes before the payload, and returns where that goes; NULL if it was lost. */
static inline unsigned char *event_begin(struct event *event) {
  struct event_class *class = event->class;
  uint32_t plan = LOAD(class->plan), id = LOAD_ACQUIRE(class->ids[!!event->values.missing]);
  if (id == NO_ID && (id = class_assign_id(class, event->values.missing)) == NO_ID) {
    count_lost(event->thread->epoch);
    return NULL;
  }
  unsigned char context[CONTEXT_MAX];
  uint32_t tid = writing_tid(event->thread), channel = plan & PLAN_CHANNEL;
  bool has_context = process.context || event->values.missing || plan & PLAN_STACK;
  size_t context_size = has_context ? make_context(event, plan, tid, context) : 0;
  size_t size = context_size + smaller(event->values.size, BUFFER_MAX);

  struct route *route = event->route = &event->lane->routes[channel];
  struct ring_writer *writer = route->writer;
  bool ready = writer && writer->tid == tid && writer->large == wants_large_header(channel) &&
               ring_has_room(writer, size);
  if (!ready && !find_space_for(event->thread, route, channel, size, tid))
    return NULL;
  uint64_t time = event->time && !has_context ? event->time : process_ticks();
  unsigned char *at = ring_begin(route->writer, id, time);
  if (context_size)
    at = mempcpy(at, context, context_size);
  while ((uintptr_t)at & (class->alignment - 1))
    *at++ = 0;
  return at;
}

static void trigger_snapshot(const struct event_class *class) {
  char cause[DESCRIPTION_MAX_NAME + 8] = "event ";
  description_name(class->description, cause + strlen(cause));
  drain_trigger_snapshot(cause);
}

static inline uint64_t event_end(struct event *event, const unsigned char *end,
                                 enum verdict verdict) {
  struct ring_writer *writer = event->route->writer;
  uint64_t base = writer->open.base;
  if (!ring_commit(writer, end)) {
    uint64_t mask = signals_block();
    ring_close_with_event(writer);
    signals_restore(mask);
    if (ring_needs_drain(writer))
      drain_wake();
  } else if (writer->open.base != base) {
    /* This comes round some twenty times a second at most. */
    thread_check_name(event->thread);
    drain_tend();
  }
  if (verdict == VERDICT_TRIGGER)
    trigger_snapshot(event->class);
  if (CTFTRACE_UNLIKELY_(LOAD(process.phase) == PHASE_LATE) &&
      LOAD(process.late_thread) == &ctftrace_thread)
    drain_request_flush(SECOND);
  return writer->event_time;
}

static enum verdict judge(struct event *event) {
  uint32_t plan = LOAD(event->class->plan);
  if (!(plan & (PLAN_CONDITION | PLAN_TRIGGER | PLAN_OPENS)))
    return VERDICT_WRITE;
  if (plan & (PLAN_OPENS | PLAN_CLOSES))
    watch_scope(event->thread, event->class);
  return conditions_judge(&event->lane->conditions, &event->values);
}

uint64_t event_write(ctftrace_site *site, const void *payload, size_t size, uint32_t missing,
                     const void *caller, uint64_t time) {
  struct event event = {.values = {NULL, payload, size, missing}, .caller = caller, .time = time};
  if (!event_enter(&event, site, ctftrace_stack_()))
    return 0;
  enum verdict verdict = judge(&event);
  unsigned char *at = verdict == VERDICT_REJECT ? NULL : event_begin(&event);
  time = at ? event_end(&event, mempcpy(at, payload, size), verdict) : 0;
  lane_leave(event.thread, event.lane);
  return time;
}

unsigned char *ctftrace_reserve(ctftrace_site *site, size_t size, uint32_t missing,
                                const void *caller) {
  struct event event = {.values = {.size = size, .missing = missing},
                        .caller = caller ? caller : __builtin_return_address(0)};
  /* The mark has to hold after the return, while the caller fills in the payload. */
  if (!event_enter(&event, site, (uintptr_t)__builtin_frame_address(0)))
    return NULL;
  unsigned char *at = event_begin(&event);
  event.lane->reserved = at;
  event.lane->reserved_route = event.route;
  if (!at)
    lane_leave(event.thread, event.lane);
  return at;
}

__attribute__((noinline)) static uint64_t commit_reserved(ctftrace_site *site, const void *payload,
                                                          size_t size, uint32_t missing) {
  struct event event = {.class = class_of(site), .thread = this_thread};
  event.values = (struct event_values){event.class, payload, size, missing};
  for (int i = 0; event.thread && event.class && i < LANES; i++) {
    event.lane = &event.thread->lanes[i];
    if (event.lane->reserved == payload) {
      event.route = event.lane->reserved_route;
      enum verdict verdict = judge(&event);
      uint64_t time =
          verdict == VERDICT_REJECT ? 0 : event_end(&event, event.values.payload + size, verdict);
      lane_leave(event.thread, event.lane);
      return time;
    }
  }
  return 0; /* A signal handler forked in between, and the event was the parent's. */
}

uint64_t ctftrace_commit(ctftrace_site *site, const void *payload, size_t size, uint32_t missing,
                         const void *caller) {
  if (size > CTFTRACE_SCRATCH)
    return commit_reserved(site, payload, size, missing);
  const struct event_class *class = class_of(site);
  if (CTFTRACE_LIKELY_(size && class && prefilter_rejects(&class->prefilter, payload)))
    return 0;
  return event_write(site, payload, size, missing, caller ? caller : __builtin_return_address(0),
                     0);
}
