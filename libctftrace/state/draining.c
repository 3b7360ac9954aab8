/* Has the buffer drained; see draining.h. */
#include "libctftrace/state/draining.h"

#include <errno.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "libctftrace/session/requests.h"

struct own_drain own_drain;
THREAD_LOCAL bool is_consumer;

/* The consumer has a table of descriptors of its own, so its lines wait for a thread of the host.
 */
static char pending_line[LOG_LINE_MAX];
static uint32_t has_line;

static void carry_line(const char *line) {
  if (!is_consumer) {
    log_write(line);
  } else if (!LOAD_ACQUIRE(has_line)) {
    copy_shared_text(pending_line, line, sizeof pending_line);
    STORE_RELEASE(has_line, 1);
  }
}

void log_pending_line(void) {
  if (LOAD(has_line) == 1 && __atomic_compare_exchange_n(&has_line, &(uint32_t){1}, 2, false,
                                                         __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
    log_write(pending_line);
    STORE_RELEASE(has_line, 0);
  }
}

void draining_begin(bool forked) {
  if (process.external)
    return;
  own_drain.drain = (struct drain){.buffer = &process.buffer,
                                   .output = process.recording->settings.output,
                                   .recording = process.recording,
                                   .keeps_files = true};
  log_carrier = carry_line;
  drain_init(&own_drain.drain);
  own_drain.sweep_due = !forked;
  own_drain.registrations_seen = LOAD(process.recording->registrations) + 1;
  own_drain.next_sweep_ns = own_drain.next_trigger_ns = 0;
}

void draining_after_fork(void) {
  own_drain.running = has_line = 0;
  own_drain.has_thread = false;
}

/* A child that execs or is killed leaves its buffer, and nobody else would finish it. */
void orphans_sweep(bool at_end) {
  uint32_t registrations = LOAD(process.recording->registrations);
  uint64_t now = monotonic_ns();
  if ((!own_drain.sweep_due && registrations == own_drain.registrations_seen) ||
      (!at_end && now < own_drain.next_sweep_ns))
    return;
  /* In a large tree, each process looking at all others would cost more than the tracing. */
  bool looks_after_others = process.recording->first_pid == process.pid || !at_end;
  own_drain.registrations_seen = registrations;
  unsigned alive = own_drain.next_sweep_ns && !looks_after_others
                       ? 0
                       : orphans_finish(own_drain.drain.output, process.recording->directory_id,
                                        process.buffer.name);
  own_drain.sweep_due = alive;
  own_drain.next_sweep_ns = now + SECOND * (1 + alive / 8);
}

/* Here the host's own table has to hold our descriptors, for a moment. */
static void drain_by_ourselves(void) {
  process_lock();
  if (!LOAD_ACQUIRE(own_drain.running) && is_recording() && may_write_files()) {
    drain_step(&own_drain.drain);
    drain_park(&own_drain.drain);
  }
  process_unlock();
}

void drain_wake(void) {
  log_pending_line();
  if (process.external || LOAD(own_drain.running))
    wakeup_post(LOAD(process.wakeup));
  else
    drain_by_ourselves();
}

void drain_tend(void) {
  log_pending_line();
  if (!process.external && !LOAD(own_drain.running))
    drain_by_ourselves();
}

static bool drain_lives(void) {
  return !process.external || launcher_lives(process.recording);
}

bool drain_can_help(void) {
  return drain_lives() && !LOAD(process.header->drain_error) && !LOAD(process.header->finished);
}

int drain_await(uint32_t *done, uint32_t ticket, uint64_t timeout_ns) {
  uint32_t epoch = LOAD(process.epoch);
  for (uint64_t began = monotonic_ns(), round = 0;; round++) {
    uint32_t seen = LOAD(*done);
    drain_wake();
    if (served(done, ticket))
      return LOAD(process.header->request_error);
    if (!drain_lives() || epoch != LOAD(process.epoch) ||
        (round && (LOAD(process.header->finished) || (!process.external && !is_recording()))))
      return -ESRCH;
    if (monotonic_ns() - began >= timeout_ns)
      return -ETIMEDOUT;
    futex_wait(done, seen, 50 * MILLISECOND);
  }
}

int drain_request_flush(void) {
  int error = drain_await(&process.header->flush_done, request_flush(process.header), UINT64_MAX);
  log_pending_line();
  return error;
}

int drain_request_snapshot(const char *cause, uint64_t timeout_ns) {
  uint32_t ticket = request_snapshot(process.header, cause);
  return drain_await(&process.header->snapshot_done, ticket, timeout_ns);
}

void drain_trigger_snapshot(const char *cause) {
  uint64_t due = LOAD(own_drain.next_trigger_ns), now = monotonic_ns();
  if (now >= due && __atomic_compare_exchange_n(&own_drain.next_trigger_ns, &due,
                                                now + process.header->settings.snapshot_interval_ns,
                                                false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    drain_request_snapshot(cause, 0);
}
