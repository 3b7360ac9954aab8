/* Finds space in a thread's ring; see space.h. */
#include "libctftrace/event/space.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "libctftrace/state/draining.h"

#define RETRY_NS (100 * MILLISECOND)
#define WAIT_SLICE_NS (50 * MILLISECOND)

static void complain_of_memory(const struct thread *thread) {
  static bool complained;
  if (is_still_recording(thread->epoch) &&
      !__atomic_exchange_n(&complained, true, __ATOMIC_RELAXED) && !process.external)
    log_line(
        "shared memory is full, or address space; events that find no room are counted as lost");
}

bool route_open(const struct thread *thread, struct route *route, unsigned channel) {
  if (route->writer || (route->stalled && monotonic_ns() < route->retry_ns))
    return route->writer;
  process_lock();
  if (thread->epoch == process.epoch)
    route->writer = ring_writer_create(&process.buffer, channel);
  process_unlock();
  route->stalled = !route->writer;
  route->retry_ns = monotonic_ns() + RETRY_NS;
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
    found = ring_open_packet(writer, size, large, clock_ticks(process.counts_cycles), &owner);
  }
  signals_restore(mask);
  return found;
}

/* A thread waits once for each stall, not once for each event, and never for a dead drain. */
static bool wait_for_space(struct thread *thread, struct route *route, unsigned channel,
                           size_t size, uint32_t tid) {
  struct ring_writer *writer = route->writer;
  const struct buffer_header *header = process.header;
  uint64_t began = 0;
  writer->impatient &= LOAD(header->snapshot_copied) != LOAD(header->snapshot_requested);
  for (;;) {
    uint32_t progress = route->stalled_progress = LOAD_ACQUIRE(writer->ring->progress);
    bool found = try_for_space(thread, writer, channel, size, tid);
    if (ring_needs_drain(writer))
      drain_wake();
    if (found)
      return true;
    if (LOAD(writer->ring->progress) != progress)
      continue;
    bool held_back = writer->flight ? !writer->impatient && LOAD(header->snapshot_copied) !=
                                                                LOAD(header->snapshot_requested)
                                    : LOAD(writer->ring->tail) < writer->packets;
    uint64_t now = monotonic_ns();
    began = began ? began : now;
    if (held_back && !route->stalled && now - began < process.wait_ns && drain_can_help() &&
        thread->epoch == LOAD(process.epoch)) {
      ring_wait(writer, progress, smaller(process.wait_ns - (now - began), WAIT_SLICE_NS));
    } else if (writer->flight && !writer->impatient) {
      writer->impatient = true;
    } else {
      if (!held_back && LOAD(writer->ring->progress) == progress)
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
       route->stalled_progress == LOAD(writer->ring->progress) && monotonic_ns() < route->retry_ns);
  if (!hopeless) {
    route->stalled = !wait_for_space(thread, route, channel, size, tid);
    if (!route->stalled)
      return true;
    route->stalled_size = size;
    route->retry_ns = monotonic_ns() + RETRY_NS;
  }
  STORE(writer->ring->discarded, LOAD(writer->ring->discarded) + 1);
  return false;
}

uint32_t current_cpu(void) {
  int saved_errno = errno, cpu = sched_getcpu();
  errno = saved_errno;
  return cpu < 0 ? 0 : cpu;
}
