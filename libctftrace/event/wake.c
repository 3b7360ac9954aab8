/* Starts the runtime in a new process; see wake.h. */
#include "libctftrace/event/wake.h"

#include <errno.h>

#include "common/base/sys.h"
#include "libctftrace/stacks/modules.h"
#include "libctftrace/state/attach.h"
#include "libctftrace/state/host.h"
#include "libctftrace/state/membership.h"

void note_first_modules(void) {
  const struct settings *settings = is_recording() ? process_settings() : NULL;
  if (settings && (is_preloaded() || settings->flight || settings->stacks[0] ||
                   settings->context & CONTEXT_CALLER))
    modules_note_all();
}

void process_wake(void) {
  if (sanitizer_is_starting())
    return;
  int saved_errno = errno;
  process_lock();
  if (!fork_wiped->ready) {
    bool forked = process.pid;
    process.pid = sys_call(SYS_getpid);
    if (forked) {
      buffer_renew_in_child();
    } else if ((process.header = pages_alloc(HEAD_SIZE))) {
      bool was_muted = mute();
      session_begin_if_asked();
      unmute(was_muted);
    }
    if (process.header)
      note_first_modules();
    STORE_RELEASE(fork_wiped->ready, 1);
    if (forked && process.sampler)
      process.sampler->after_fork();
  }
  process_unlock();
  errno = saved_errno;
}

void process_after_fork(void) {
  if (!process.header)
    return;
  fork_wipe();
  process_wake();
}
