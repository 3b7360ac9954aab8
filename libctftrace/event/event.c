/* Writes the events that the inline code cannot: at the end of a packet, in a signal handler that
 * interrupted a write, and those with contexts, stacks, conditions or missing fields. */
#include "libctftrace/event/event.h"

#include <string.h>

#include "common/base/sys.h"
#include "libctftrace/ctf/description.h"
#include "libctftrace/ctf/metadata.h"
#include "libctftrace/event/lanes.h"
#include "libctftrace/event/registry.h"
#include "libctftrace/event/space.h"
#include "libctftrace/event/wake.h"
#include "libctftrace/event/whole_runs.h"
#include "libctftrace/stacks/modules.h"
#include "libctftrace/stacks/stacks.h"
#include "libctftrace/state/draining.h"
#include "libctftrace/state/durations.h"

struct event {
  struct event_values values;
  struct event_class *class;
  const void *caller;
  uint64_t time; /* 0: now. */
  struct thread *thread;
  struct lane *lane;
  struct route *route;
  const struct held_run *held; /* If it is a begin that was kept back. */
  bool is_reserved;            /* Its payload lies in the ring. */
  void *moved;                 /* Or did, and is now in these pages. */
};

/* With no standby, nothing would write what other threads commit while the process exits. So they
 * wait for their end, which is a moment away. Should it not come, the exiting thread's next event
 * takes theirs along. */
static void await_exit(void) {
  if (!own()->has_awaited_exit && LOAD(process.late_thread) != own() &&
      !process.recording.config->has_standby) {
    own()->has_awaited_exit = true;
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
  uint8_t state = LOAD(ctftrace_slot_(site)->state);
  if (CTFTRACE_UNLIKELY_(!class || LOAD_ACQUIRE(class->epoch) != epoch ||
                         (state != CTFTRACE_STATE_CALL && state != CTFTRACE_STATE_FAST))) {
    if (!site_resolve(site))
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

enum { CONTEXT_MAX = 40 };

static unsigned char *put32(unsigned char *at, uint32_t value) {
  return mempcpy(at, &value, sizeof value);
}

/* Most system calls that do not wait are over sooner. */
static bool was_quick(const struct event_values *values) {
  enum { QUICK_NS = 20000 };
  return values->payload && values->size >= sizeof(uint64_t) &&
         *(const ctftrace_8_bytes_ *)(values->payload + values->size - sizeof(uint64_t)) < QUICK_NS;
}

static unsigned char *put_caller(unsigned char *at, const struct event *event) {
  modules_note_address(event->caller);
  return mempcpy(at, &(uint64_t){(uintptr_t)event->caller}, sizeof(uint64_t));
}

/* The fields between an event's header and its payload, as metadata.c declares them. */
static size_t make_context(const struct event *event, uint32_t plan, uint32_t tid,
                           unsigned char context[CONTEXT_MAX]) {
  unsigned char *at = context;
  unsigned fields = process.context;
  const struct held_run *held = event->held;
  if (fields & CONTEXT_PID)
    at = put32(at, process.pid);
  if (fields & CONTEXT_TID)
    at = put32(at, held ? held->tid : tid);
  if (fields & CONTEXT_CPU)
    at = put32(at, held ? held->cpu : current_cpu());
  if (fields & CONTEXT_CALLER)
    at = put_caller(at, event);
  if (fields & CONTEXT_PAYLOAD_SIZE)
    at = put32(at, event->values.size);
  if (event->values.missing)
    at = put32(at, event->values.missing);
  if (plan & PLAN_STACK && held) {
    at = put32(at, held->epoch == event->thread->epoch ? held->stack : 0);
  } else if (plan & PLAN_IF_SLOW && was_quick(&event->values)) {
    at = put32(at, 0);
  } else if (plan & PLAN_STACK) {
    void *fault = event->thread->interrupted;
    at = put32(at, fault ? stack_of_context(fault) : stack_of_caller(event->caller));
  }
  if (plan & PLAN_OPENED_AT)
    at = put_caller(at, event);
  return at - context;
}

/* Writes all that comes before the payload, and returns where that goes; NULL if it was lost. */
static inline unsigned char *event_begin(struct event *event) {
  struct event_class *class = event->class;
  unsigned twin = (event->values.missing ? TWIN_MISSING : 0) | (event->held ? TWIN_HELD : 0);
  uint32_t plan = LOAD(class->plan), id = LOAD_ACQUIRE(class->ids[twin]);
  if (id == NO_ID && (id = class_assign_id(class, twin)) == NO_ID) {
    count_lost(event->thread->epoch);
    return NULL;
  }
  unsigned char context[CONTEXT_MAX];
  uint32_t tid = writing_tid(event->thread), channel = plan & PLAN_CHANNEL;
  bool has_context =
      process.context || event->values.missing || plan & (PLAN_STACK | PLAN_OPENED_AT);
  size_t context_size = has_context ? make_context(event, plan, tid, context) : 0;
  size_t size = context_size + (event->held ? HELD_SIZE : 0) +
                (class->part ? sizeof event->values.run : 0) +
                smaller(event->values.size, BUFFER_MAX);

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
  if (event->held) {
    uint64_t late_ns = duration_between(event->held->ticks, route->writer->event_time);
    at = put32(mempcpy(at, &late_ns, sizeof late_ns), event->held->tid);
  }
  if (class->part)
    at = mempcpy(at, &event->values.run, sizeof event->values.run);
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
    tend_sampler();
  }
  if (verdict == VERDICT_TRIGGER)
    trigger_snapshot(event->class);
  if (CTFTRACE_UNLIKELY_(LOAD(process.phase) == PHASE_LATE) && LOAD(process.late_thread) == own())
    drain_request_flush(SECOND);
  return writer->event_time;
}

/* Returns the event's time. */
static inline uint64_t write_whole(struct event *event, enum verdict verdict) {
  unsigned char *at = event_begin(event);
  return at ? event_end(event, mempcpy(at, event->values.payload, event->values.size), verdict)
            : event->time;
}

/* Writes a begin that was kept back, ahead of the event at hand and in its lane. */
static void write_late(void *context, const struct held_run *held) {
  struct event *next = context;
  if (next->is_reserved && !next->moved) {
    if (!(next->moved = pages_alloc(next->values.size))) {
      count_lost(next->thread->epoch);
      return;
    }
    next->values.payload = memcpy(next->moved, next->values.payload, next->values.size);
  }
  if (LOAD_ACQUIRE(held->class->epoch) != next->thread->epoch)
    class_renew(held->class);
  struct event begin = {
      .values = {held->class, held->payload, held->size, held->missing, held->run},
      held->class,
      held->caller,
      next->time,
      next->thread,
      next->lane,
      .held = held};
  write_whole(&begin, VERDICT_WRITE);
}

void event_write_held(void) {
  struct event event = {0};
  if (thread_is_muted() || !is_recording() || !runs_may_cross() || !(event.thread = thread_get()) ||
      !(event.lane = lane_enter(event.thread, ctftrace_stack_())))
    return;
  runs_let_go((struct late_writer){write_late, &event});
  lane_leave(event.thread, event.lane);
}

static enum verdict judge(struct event *event) {
  uint32_t plan = LOAD(event->class->plan);
  if (!(plan & (PLAN_CONDITION | PLAN_TRIGGER | PLAN_RUN)))
    return VERDICT_WRITE;
  if (!(plan & PLAN_RUN))
    return conditions_judge(&event->lane->conditions, &event->values);
  return run_judge(event->thread, event->lane, event->class, &event->values, event->caller,
                   event->time ?: process_ticks(), (struct late_writer){write_late, event});
}

/* Gives a begin its id, and an end the bit that says that its duration is missing. */
static void take_part(struct event *event, struct ctftrace_run *run) {
  struct lane *lane = event->lane;
  if (event->class->part == CTFTRACE_BEGINS_RUN_ && !run->id)
    run->id = lane->last_run = (lane->last_run ? lane->last_run : take_run_ids()) + 1;
  if (event->class->part == CTFTRACE_ENDS_RUN_)
    event->values.missing |= !duration_is_known(run->ticks);
  event->values.run = run->id;
}

static void put_duration(const struct event *event, const struct ctftrace_run *run, uint64_t now,
                         unsigned char *payload) {
  if (event->class->part == CTFTRACE_ENDS_RUN_)
    *(ctftrace_8_bytes_ *)payload = duration_between(run->ticks, now);
}

static void leave(struct event *event, struct ctftrace_run *run, uint64_t time) {
  if (run && event->class->part == CTFTRACE_BEGINS_RUN_)
    run->ticks = time;
  lane_leave(event->thread, event->lane);
}

void event_write(ctftrace_site *site, unsigned char *payload, size_t size, uint32_t missing,
                 const void *caller, struct ctftrace_run *run) {
  struct event event = {.values = {NULL, payload, size, missing}, .caller = caller};
  if (!event_enter(&event, site, ctftrace_stack_()))
    return;
  if (run) {
    /* One reading of the clock serves both the duration and the event's time. */
    event.time = process_ticks();
    take_part(&event, run);
    put_duration(&event, run, event.time, payload);
  }
  enum verdict verdict = judge(&event);
  leave(&event, run, verdict == VERDICT_REJECT ? event.time : write_whole(&event, verdict));
}

unsigned char *event_reserve(ctftrace_site *site, size_t size, uint32_t missing, const void *caller,
                             struct ctftrace_run *run, uintptr_t stack) {
  struct event event = {.values = {.size = size, .missing = missing}, .caller = caller};
  if (!event_enter(&event, site, stack))
    return NULL;
  if (run)
    take_part(&event, run);
  unsigned char *at = event_begin(&event);
  event.lane->reserved = at;
  event.lane->reserved_route = event.route;
  if (!at)
    lane_leave(event.thread, event.lane);
  return at;
}

/* It finds no lane where a signal handler has forked in between, and the event was the parent's. */
void event_publish(ctftrace_site *site, unsigned char *payload, size_t size, uint32_t missing,
                   const void *caller, struct ctftrace_run *run) {
  struct event event = {.class = class_of(site), .caller = caller, .thread = own()->thread};
  event.values = (struct event_values){event.class, payload, size, missing, 0};
  for (int i = 0; event.thread && event.class && i < LANES; i++) {
    event.lane = &event.thread->lanes[i];
    if (event.lane->reserved == payload) {
      event.route = event.lane->reserved_route;
      event.time = event.route->writer->event_time;
      if (run) {
        take_part(&event, run);
        put_duration(&event, run, event.time, payload);
      }
      event.is_reserved = true;
      enum verdict verdict = judge(&event);
      if (verdict != VERDICT_REJECT && !event.moved)
        event_end(&event, payload + size, verdict);
      else if (verdict != VERDICT_REJECT)
        write_whole(&event, verdict);
      if (event.moved)
        pages_free(event.moved, size);
      leave(&event, run, event.time);
      return;
    }
  }
}
