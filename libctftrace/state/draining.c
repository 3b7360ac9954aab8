/* Has the buffer drained; see draining.h. */
#include "libctftrace/state/draining.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/sandbox.h"
#include "common/base/sys.h"
#include "libctftrace/drain/drain.h"
#include "libctftrace/drain/members.h"
#include "libctftrace/drain/orphans.h"
#include "libctftrace/session/output.h"
#include "libctftrace/session/requests.h"

struct own_drain own_drain;

/* A child has none of the drain's shared mappings. */
void draining_after_fork(void) {
  if (own_drain.drain.journal || own_drain.may_attend || own_drain.unattended_since_ns ||
      own_drain.running || own_drain.has_thread || own_drain.hold)
    memset(&own_drain, 0, sizeof own_drain);
}

void draining_end(void) {
  own_drain_hand_over();
  if (own_drain.drain.journal)
    drain_close(&own_drain.drain);
  memset(&own_drain, 0, sizeof own_drain);
}

int own_drain_lock(uint64_t timeout_ns) {
  struct drain *drain = &own_drain.drain;
  const struct config *config = process.recording.config;
  /* Codecs and sockets are not for a traced program. */
  int error = config->settings.packing || config->sends ? -ENOTSUP : 0;
  if (!error && !drain->journal) {
    *drain =
        (struct drain){.recording = &process.recording, .own = &process.buffer, .is_guest = true};
    error = drain_open(drain);
  }
  if (!error && own_drain.may_attend && !own_drain.has_swept) {
    own_drain.has_swept = true;
    orphans_sweep(config->settings.output, config->directory_id, process.recording.path);
  }
  return error ? error : drain_lock(drain, timeout_ns);
}

bool own_drain_has_standby(void) {
  return process.recording.config->has_standby && !own_drain.drain.is_unlinked;
}

bool own_drain_should_hand_over(void) {
  return own_drain_has_standby() &&
         ((own_drain.may_attend && sys_user() != own_drain.user) ||
          (sandbox_is_on() && !own()->is_consumer) ||
          (sys_call(SYS_faccessat, AT_FDCWD, process.recording.path, F_OK) != 0 &&
           !members_are_unlinked(&own_drain.drain)));
}

void own_drain_hand_over(void) {
  if (!own_drain.hold)
    return;
  own_drain.may_attend = false;
  pages_free(own_drain.hold, page_size());
  own_drain.hold = NULL;
}

/* Between one drain and the standby there is a moment with none. */
bool is_drained_by_others(void) {
  const struct config *config = process.recording.config;
  uint64_t since = LOAD(own_drain.unattended_since_ns);
  if (is_attended(config) || LOAD(own_drain.running)) {
    if (since)
      STORE(own_drain.unattended_since_ns, 0);
    return true;
  }
  if (!since)
    STORE(own_drain.unattended_since_ns, since = monotonic_ns());
  return config->has_standby && monotonic_ns() - since < SECOND / 2;
}

/* Here the host's own table has to hold our descriptors, for a moment. */
void drain_stand_in(void) {
  struct drain *drain = &own_drain.drain;
  process_lock();
  bool is_helped = !own_drain.is_last && is_drained_by_others();
  /* Nothing would mend an append that the exit cuts short. */
  bool may_be_cut_off = LOAD(process.phase) == PHASE_LATE && LOAD(process.late_thread) != own();
  if (!LOAD_ACQUIRE(own_drain.running) && LOAD(process.header->magic) && !may_be_cut_off &&
      !(is_helped && own_drain_should_hand_over())) {
    int error = own_drain_lock(0);
    STORE(own_drain.is_stuck, error && error != -EAGAIN);
    if (!error) {
      drain->can_hand_over = is_helped;
      drain_step(drain, false);
      drain_unlock(drain);
    }
    if (drain->journal)
      drain_park(drain);
  }
  process_unlock();
}

void drain_tell(void) {
  struct page *page = process.recording.page;
  if (process.external || (!LOAD(page->error_to_tell) && !LOAD(page->damaged_pid)))
    return;
  int error = __atomic_exchange_n(&page->error_to_tell, 0, __ATOMIC_RELAXED);
  uint32_t pid = __atomic_exchange_n(&page->damaged_pid, 0, __ATOMIC_RELAXED);
  log_drain_trouble(process_settings(), error, pid);
}

void drain_wake(void) {
  struct page *page = process.recording.page;
  mark_wanted(page, LOAD(process.header->serial));
  wakeup_post(&page->wakeup);
  if (LOAD(own_drain.is_last) || !is_drained_by_others())
    drain_stand_in();
  drain_tell();
}

void drain_tend(void) {
  if (!is_drained_by_others())
    drain_stand_in();
  drain_tell();
}

static bool drain_lives(void) {
  return !LOAD(own_drain.is_stuck) || (!LOAD(own_drain.is_last) && is_drained_by_others());
}

bool drain_can_help(void) {
  return drain_lives() && !LOAD(process.recording.page->drain_error) &&
         !LOAD(process.header->finished);
}

/* Waits until the counter `done` has reached `ticket`. */
static int await(uint32_t *done, uint32_t ticket, uint64_t timeout_ns) {
  uint32_t epoch = LOAD(process.epoch);
  for (uint64_t began = monotonic_ns(), round = 0;; round++) {
    uint32_t seen = LOAD(*done);
    drain_wake();
    if (round > 1 && !served(done, ticket))
      drain_stand_in();
    if (served(done, ticket))
      return LOAD(process.header->request_error);
    if (!drain_lives() || epoch != LOAD(process.epoch) || (round && LOAD(process.header->finished)))
      return -ESRCH;
    if (monotonic_ns() - began >= timeout_ns)
      return -ETIMEDOUT;
    futex_wait(done, seen,
               is_drained_by_others() && !LOAD(own_drain.is_last) ? 50 * MILLISECOND : MILLISECOND);
  }
}

int drain_request_flush(uint64_t timeout_ns) {
  int error = await(&process.header->flush_done, request_flush(process.header), timeout_ns);
  drain_tell();
  return error;
}

int drain_request_snapshot(const char *cause, uint64_t timeout_ns) {
  return await(&process.header->snapshot_done, request_snapshot(process.header, cause), timeout_ns);
}

void drain_trigger_snapshot(const char *cause) {
  uint64_t *next = &process.recording.page->next_trigger_ns, due = LOAD(*next),
           now = monotonic_ns();
  if (now >= due &&
      __atomic_compare_exchange_n(next, &due, now + process_settings()->snapshot_interval_ns, false,
                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    drain_request_snapshot(cause, 0);
}
