/* The functions of ctftrace/control.h. */
#include <errno.h>
#include <string.h>

#include <ctftrace/control.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "libctftrace/event/rule_names.h"
#include "libctftrace/event/wake.h"
#include "libctftrace/lifecycle/finish.h"
#include "libctftrace/lifecycle/signals.h"
#include "libctftrace/lifecycle/start.h"
#include "libctftrace/sampler/sampler.h"
#include "libctftrace/session/requests.h"
#include "libctftrace/state/attach.h"
#include "libctftrace/state/draining.h"
#include "libctftrace/state/membership.h"
#include "libctftrace/state/threads.h"

int ctftrace_start_with(const char *directory, const char *const *settings) {
  int saved_errno = errno;
  process_check();
  control_lock();
  bool was_recording = is_recording();
  int error = session_begin(directory, settings);
  control_unlock();
  if (!error && !was_recording) {
    note_first_modules();
    process_equip();
  }
  errno = saved_errno;
  return error;
}

int ctftrace_start(const char *directory) {
  return ctftrace_start_with(directory, NULL);
}

int ctftrace_stop(void) {
  process_check();
  control_lock();
  int error = process_finish(ENDING_NONE, "ctftrace_stop()");
  if (!is_recording()) {
    signals_remove();
    sampler_stop();
  }
  control_unlock();
  return error;
}

int ctftrace_flush(void) {
  process_check();
  thread_refresh_name();
  return is_recording() ? drain_request_flush(UINT64_MAX) : 0;
}

int ctftrace_snapshot(void) {
  process_check();
  if (!is_recording() || !process.flight)
    return -ENOTSUP;
  thread_refresh_name();
  return drain_request_snapshot("ctftrace_snapshot()", UINT64_MAX);
}

int ctftrace_enable(const char *rules) {
  static struct rules_change change;
  if (!rules)
    return -EINVAL;
  int saved_errno = errno, error = -EINVAL;
  process_check();
  uint64_t mask = signals_block();
  bool was_muted = mute();
  if (rule_names_check("ctftrace_enable", rules)) {
    process_lock();
    error =
        is_recording() ? rules_append(process.header, rules, &change) : session_defer_rules(rules);
    process_unlock();
  }
  if (error == -E2BIG)
    log_line("ctftrace_enable: the rules in force would pass 64 rules or 2047 bytes; start again "
             "with * or -*");
  unmute(was_muted);
  signals_restore(mask);
  errno = saved_errno;
  return error;
}

int ctftrace_stats_sized(struct ctftrace_stats *stats, size_t size) {
  if (!stats)
    return -EINVAL;
  process_check();
  process_lock();
  struct ctftrace_stats now = buffer_stats();
  process_unlock();
  memset(stats, 0, size);
  memcpy(stats, &now, smaller(size, sizeof now));
  return 0;
}
