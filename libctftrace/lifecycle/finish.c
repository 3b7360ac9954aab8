/* The end of a process's recording; see finish.h. */
#include "libctftrace/lifecycle/finish.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/sanitizer.h"
#include "common/base/sys.h"
#include "libctftrace/drain/drain.h"
#include "libctftrace/event/event.h"
#include "libctftrace/lifecycle/consumer.h"
#include "libctftrace/sampler/sampler.h"
#include "libctftrace/session/requests.h"
#include "libctftrace/state/attach.h"
#include "libctftrace/state/draining.h"
#include "libctftrace/state/membership.h"
#include "libctftrace/state/threads.h"

#define PATIENCE (10 * SECOND)

static bool has_other_threads;

/* The kernel counts a link for each thread. */
static bool count_other_threads(void) {
  struct statx status = {0};
  sys_call(SYS_statx, AT_FDCWD, "/proc/self/task", 0, STATX_NLINK, &status);
  return status.stx_nlink != 3 + LOAD(own_drain.running);
}

/* Writes everything, so that the trace is whole when the command returns; and ends the recording
 * if this process is the last in it. Its other threads write until the kernel ends them, and then
 * the standby has to come after. -EREMOTE: all of it is for the standby. */
static int finish_here(void) {
  struct drain *drain = &own_drain.drain;
  bool has_standby =
      process.recording.config->has_standby && (own_drain.hold || is_drained_by_others());
  int error = has_standby && own_drain_should_hand_over() ? -EACCES : own_drain_lock(PATIENCE);
  has_standby &= own_drain_has_standby();
  if (error)
    return has_standby ? -EREMOTE : error;
  drain->can_hand_over = has_standby;
  drain_step(drain, process.pid == LOAD(drain->page->first_pid));
  error = drain_hands_over(drain, drain->error) ? -EREMOTE : drain->error;
  if (error != -EREMOTE) {
    STORE(own_drain.is_last, true);
    recording_leave(&process.recording, drain->journal_fd);
    bool may_end = LOAD(process.header->is_done) || !has_other_threads || !has_standby;
    if (may_end && drain_shut(drain)) {
      STORE(process.header->is_done, 1);
      error = drain_finish(drain, DIED_UNSEEN);
    } else if (recording_is_empty(&process.recording, drain->journal_fd)) {
      drain_seal(drain);
    }
  }
  drain_unlock(drain);
  return error;
}

/* The second flush is answered only once the round that answers the first is over. */
static int finish_by_standby(void) {
  own_drain_hand_over();
  STORE_RELEASE(process.recording.page->wants_round, 1);
  int error = drain_request_flush(PATIENCE);
  return error || LOAD(process.header->finished) ? error : drain_request_flush(PATIENCE);
}

/* The drain sees to it after the process has gone. It is woken for a few of them at a time. */
static int finish_outside(void) {
  enum { AT_A_TIME = 16 };
  struct page *page = process.recording.page;
  if (LOAD(process.header->is_done))
    return drain_request_flush(PATIENCE);
  mark_wanted(page, process.header->serial);
  if (ADD(page->endings, 1) % AT_A_TIME == 0)
    wakeup_post(&page->wakeup);
  return 0;
}

static int finish(enum ending ending, const char *cause) {
  bool is_first = !process.external && process.pid == LOAD(process.recording.page->first_pid);
  /* Between two drains, there is no telling whether the second will come. */
  bool is_here = is_first || !is_attended(process.recording.config);
  bool is_done = ending != ENDING_EXIT || (is_first && process.flight);
  announce_ending(ending == ENDING_NONE ? ENDING_EXIT : ending, cause);
  STORE(process.late_thread, own());
  if (is_done || (is_here && !process.flight))
    phase_set(is_done ? PHASE_IDLE : PHASE_LATE);
  STORE_RELEASE(process.header->is_done, is_done);
  if (!is_here)
    return finish_outside();
  request_flush(process.header);
  mark_wanted(process.recording.page, process.header->serial);
  has_other_threads = !is_done && count_other_threads();
  int error = consumer_finish(finish_here);
  /* ThreadSanitizer reports a thread that has ended and was never joined. */
  if (ending == ENDING_NONE || (ending == ENDING_EXIT && __tsan_acquire))
    consumer_pause();
  if (error == -EREMOTE)
    error = finish_by_standby();
  drain_tell();
  if (error && LOAD(process.phase) == PHASE_LATE)
    phase_set(PHASE_RECORDING);
  return error;
}

int process_finish(enum ending ending, const char *cause) {
  if (!process_is_own())
    return 0;
  int saved_errno = errno, error = 0;
  event_write_held();
  sampler_flush();
  control_lock();
  if (LOAD(process.phase) == PHASE_RECORDING) {
    thread_refresh_name();
    error = ending == ENDING_NONE && process.external ? drain_request_flush(UINT64_MAX)
                                                      : finish(ending, cause);
    if (ending == ENDING_NONE && !process.external) {
      process_lock();
      buffer_end();
      session_end();
      process_unlock();
    }
  }
  control_unlock();
  errno = saved_errno;
  return error;
}

/* A handler that is registered during exit() runs next, so the destructor below gets this to run
 * after all other destructors. Whichever registration runs last ends the trace. */
static unsigned exit_calls_due;
int __cxa_atexit(void (*function)(void *), void *argument, void *module);

static void at_exit(void *unused) {
  (void)unused;
  if (ADD(exit_calls_due, -1) == 0)
    process_finish(ENDING_EXIT, "exit");
}

static void register_exit_call(void) {
  ADD(exit_calls_due, 1);
  if (__cxa_atexit(at_exit, NULL, NULL) != 0)
    at_exit(NULL);
}

__attribute__((destructor(101))) static void at_unload(void) {
  if (!LOAD(exit_calls_due))
    return;
  int saved_errno = errno;
  bool was_muted = mute();
  register_exit_call();
  unmute(was_muted);
  at_exit(NULL);
  errno = saved_errno;
}

void finish_at_exit(void) {
  ADD(exit_calls_due, 1); /* For the destructor. */
  register_exit_call();
}
