/* The end of a process's recording; see finish.h. */
#include "libctftrace/lifecycle/finish.h"

#include <errno.h>

#include "common/base/sanitizer.h"
#include "libctftrace/lifecycle/consumer.h"
#include "libctftrace/state/attach.h"
#include "libctftrace/state/draining.h"
#include "libctftrace/state/membership.h"
#include "libctftrace/state/threads.h"

/* Under `ctftrace record` the buffer outlives the process, and the launcher does the rest. */
static int finish_outside(enum ending ending, const char *cause) {
  if (ending == ENDING_NONE)
    return drain_request_flush();
  announce_ending(ending, cause);
  if (ending != ENDING_CRASH)
    return 0;
  phase_set(PHASE_IDLE);
  return drain_await(&process.header->finished, 1, 10 * SECOND);
}

static int finish_inside(enum ending ending, const char *cause) {
  announce_ending(ending == ENDING_NONE ? ENDING_EXIT : ending, cause);
  phase_set(PHASE_IDLE);
  int error = consumer_finish();
  /* ThreadSanitizer reports a thread that has ended and was never joined. */
  if (ending == ENDING_NONE || (ending == ENDING_EXIT && __tsan_acquire))
    consumer_pause();
  if (ending == ENDING_NONE) {
    process_lock();
    buffer_end();
    process_unlock();
    session_end();
  } else if (ending == ENDING_EXIT && !process.flight) {
    STORE(process.late_thread, error ? NULL : &ctftrace_thread);
    phase_set(error ? PHASE_RECORDING : PHASE_LATE);
  }
  return error;
}

int process_finish(enum ending ending, const char *cause) {
  if (!process_is_own())
    return 0;
  int saved_errno = errno, error = 0;
  control_lock();
  if (LOAD(process.phase) == PHASE_RECORDING) {
    thread_refresh_name();
    error = process.external ? finish_outside(ending, cause) : finish_inside(ending, cause);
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
  uintptr_t busy = mute();
  register_exit_call();
  unmute(busy);
  at_exit(NULL);
  errno = saved_errno;
}

void finish_at_exit(void) {
  ADD(exit_calls_due, 1); /* For the destructor. */
  register_exit_call();
}
