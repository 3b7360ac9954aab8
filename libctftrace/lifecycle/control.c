/* The functions of ctftrace/control.h. */
#include <errno.h>
#include <string.h>

#include <ctftrace/control.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "libctftrace/event/spelling.h"
#include "libctftrace/lifecycle/consumer.h"
#include "libctftrace/lifecycle/session.h"
#include "libctftrace/ring/reader.h"
#include "libctftrace/session/requests.h"
#include "libctftrace/state/threads.h"

static struct ctftrace_stats last_stats; /* Of a recording that has been stopped. */

static struct ctftrace_stats current_stats(void) {
  struct buffer_totals totals = buffer_totals(&process.buffer);
  return (struct ctftrace_stats){.written = totals.written,
                                 .discarded = totals.discarded,
                                 .bytes = LOAD(process.header->bytes_written),
                                 .buffer_bytes = LOAD(process.header->reserved),
                                 .snapshots = LOAD(process.header->snapshots),
                                 .recording = 1};
}

void stats_keep(void) {
  last_stats = current_stats();
  last_stats.buffer_bytes = last_stats.recording = 0;
}

int ctftrace_start_with(const char *directory, const char *const *settings) {
  int saved_errno = errno;
  process_check();
  control_lock();
  bool was_recording = is_recording();
  int error = session_begin(directory, settings);
  control_unlock();
  if (!error && !was_recording) {
    session_announce();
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
  return process_finish(ENDING_NONE, "ctftrace_stop()");
}

int ctftrace_flush(void) {
  process_check();
  thread_refresh_name();
  return is_recording() ? drain_request_flush() : 0;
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
  uintptr_t busy = mute();
  if (spelling_check("ctftrace_enable", rules)) {
    process_lock();
    error =
        is_recording() ? rules_append(process.header, rules, &change) : session_defer_rules(rules);
    process_unlock();
  }
  if (error == -E2BIG)
    log_line("ctftrace_enable: the rules in force would pass 64 rules or 2047 bytes; start again "
             "with * or -*");
  unmute(busy);
  signals_restore(mask);
  errno = saved_errno;
  return error;
}

int ctftrace_stats_sized(struct ctftrace_stats *stats, size_t size) {
  if (!stats)
    return -EINVAL;
  process_check();
  process_lock();
  struct ctftrace_stats now = is_recording() ? current_stats() : last_stats;
  process_unlock();
  memset(stats, 0, size);
  memcpy(stats, &now, smaller(size, sizeof now));
  return 0;
}
