/* Finds space in a thread's ring; see space.h. */
#include "libctftrace/event/space.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/sandbox.h"
#include "common/base/sys.h"
#include "common/base/vdso.h"
#include "libctftrace/state/draining.h"

#define RETRY_NS (100 * MILLISECOND)
#define WAIT_SLICE_NS (50 * MILLISECOND)

/* Each event that is dropped reads this clock, and the exact one would cost more than a write. */
static uint64_t coarse_ns(void) {
  return kernel_clock_ns(CLOCK_MONOTONIC_COARSE);
}

static void complain_of_memory(const struct thread *thread) {
  static bool complained;
  if (is_still_recording(thread->epoch) &&
      !__atomic_exchange_n(&complained, true, __ATOMIC_RELAXED) && !process.external)
    log_line("%s; events that find no room are counted as lost",
             LOAD(process.header->ring_count) == process.buffer.geometry.ring_limit
                 ? "the process has as many rings as it may"
                 : "shared memory is full, or address space");
}

bool route_open(const struct thread *thread, struct route *route, unsigned channel) {
  if (route->writer || (route->stalled && coarse_ns() < route->retry_ns))
    return route->writer;
  process_lock();
  if (thread->epoch == process.epoch)
    route->writer = ring_writer_create(&process.buffer, channel, process_settings()->packet_limit);
  process_unlock();
  route->stalled = !route->writer;
  route->retry_ns = coarse_ns() + RETRY_NS;
  if (!route->writer)
    complain_of_memory(thread);
  return route->writer;
}

static bool try_for_space(struct thread *thread, struct ring_writer *writer, unsigned channel,
                          size_t size, uint32_t tid) {
  bool large = wants_large_header(channel);
  uint64_t mask = signals_block();
  bool found = writer->large == large && writer->tid == tid && ring_extend(writer, size);
  if (!found) {
    struct packet_owner owner = {.tid = tid, .cpu = current_cpu()};
    thread_check_name(thread);
    memcpy(owner.name, thread->name, sizeof owner.name);
    ring_close_packet(writer);
    found = ring_open_packet(writer, size, large, process_ticks(), &owner);
  }
  signals_restore(mask);
  return found;
}

/* By default each moment of running earns one of waiting, up to the setting's second. */
static uint64_t time_allowed(struct thread *thread, uint64_t now) {
  if (!process.rations_waits)
    return process.wait_ns;
  thread->wait_debt_ns -= smaller(thread->wait_debt_ns, now - thread->waited_until_ns);
  thread->waited_until_ns = now;
  return process.wait_ns - smaller(process.wait_ns, thread->wait_debt_ns);
}

static void note_wait(struct thread *thread, struct ring *ring, uint64_t began) {
  thread->waited_until_ns = monotonic_ns();
  thread->wait_debt_ns += thread->waited_until_ns - began;
  STORE(ring->waited_ns, LOAD(ring->waited_ns) + (thread->waited_until_ns - began));
}

/* Whether the drain could make space, given time. */
static bool is_held_back(const struct ring_writer *writer) {
  const struct buffer_header *header = process.header;
  if (LOAD(writer->ring->trim) >= TRIM_DRAIN)
    return true;
  return writer->flight ? !writer->impatient &&
                              LOAD(header->snapshot_copied) != LOAD(header->snapshot_requested)
                        : LOAD(writer->ring->tail) < writer->packets;
}

/* A thread that drains for itself waits for the disk too, and may not once its time is used up. */
static void wake_drain(struct thread *thread, struct ring *ring) {
  if (is_drained_by_others()) {
    drain_wake();
    return;
  }
  uint64_t began = monotonic_ns();
  if (!process.rations_waits || time_allowed(thread, began)) {
    drain_wake();
    note_wait(thread, ring, began);
  }
}

/* A thread waits once for each stall, not once for each event, and never for a dead drain. */
static bool wait_for_space(struct thread *thread, struct route *route, unsigned channel,
                           size_t size, uint32_t tid) {
  struct ring_writer *writer = route->writer;
  struct ring *ring = writer->ring;
  writer->impatient &=
      LOAD(process.header->snapshot_copied) != LOAD(process.header->snapshot_requested);
  for (uint64_t waited = 0;;) {
    uint32_t progress = route->stalled_progress = LOAD_ACQUIRE(ring->progress);
    uint64_t tail = LOAD(ring->tail);
    bool found = try_for_space(thread, writer, channel, size, tid);
    bool held_back = !found && is_held_back(writer);
    /* The drain is taking idle memory away, which is over in a moment. */
    bool is_trimming = !found && LOAD(ring->trim) >= TRIM_DRAIN && waited < WAIT_SLICE_NS;
    if (ring_needs_drain(writer))
      wake_drain(thread, ring);
    if (found)
      return true;
    /* The drain moves the tail first. */
    if (LOAD(ring->progress) != progress || LOAD(ring->tail) != tail)
      continue;
    uint64_t began = monotonic_ns(), allowed = time_allowed(thread, began);
    allowed -= process.rations_waits ? 0 : smaller(waited, allowed);
    if (is_trimming || (held_back && !route->stalled && allowed && waited < process.wait_ns &&
                        drain_can_help() && thread->epoch == LOAD(process.epoch))) {
      if (!route->drains_itself)
        ring_wait(writer, progress, is_trimming ? MILLISECOND : smaller(allowed, WAIT_SLICE_NS));
      /* A drain that is stopped, as by a debugger, is not waited for each time the ring fills. */
      if ((route->drains_itself || waited > WAIT_SLICE_NS) && LOAD(ring->progress) == progress) {
        drain_stand_in();
        route->drains_itself = LOAD(ring->progress) != progress;
      }
      note_wait(thread, ring, began);
      waited += thread->waited_until_ns - began;
    } else if (writer->flight && !writer->impatient) {
      writer->impatient = true;
    } else {
      if (!held_back && LOAD(ring->progress) == progress)
        complain_of_memory(thread);
      return false;
    }
  }
}

bool find_space_for(struct thread *thread, struct route *route, unsigned channel, size_t size,
                    uint32_t tid) {
  if (!route_open(thread, route, channel))
    return count_lost(thread->epoch);
  struct ring_writer *writer = route->writer;
  bool hopeless =
      size > ring_event_limit(writer) ||
      (route->stalled && size >= route->stalled_size &&
       route->stalled_progress == LOAD(writer->ring->progress) && coarse_ns() < route->retry_ns);
  if (!hopeless) {
    route->stalled = !wait_for_space(thread, route, channel, size, tid);
    if (!route->stalled)
      return true;
    route->stalled_size = size;
    route->retry_ns = coarse_ns() + RETRY_NS;
  }
  STORE(writer->ring->discarded, LOAD(writer->ring->discarded) + 1);
  return false;
}

/* Absent before glibc 2.35. */
extern const unsigned __rseq_size __attribute__((weak, visibility("default")));

/* Without restartable sequences, sched_getcpu() may make a system call, as it does under gVisor.
 * Before glibc 2.31 it crashes until libc has started, which is when that sets `environ`. */
uint32_t current_cpu(void) {
  if (!(&__rseq_size && __rseq_size) && (sandbox_is_on() || !environ)) {
    uint32_t cpu = 0;
    sys_call(SYS_getcpu, &cpu, NULL, NULL);
    return cpu;
  }
  int saved_errno = errno, cpu = sched_getcpu();
  errno = saved_errno;
  return cpu < 0 ? 0 : cpu;
}
