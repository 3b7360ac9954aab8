/* The table through which compiled programs reach the library. */
#include <ctftrace.h>

#include "libctftrace/event/commit.h"
#include "libctftrace/event/event.h"
#include "libctftrace/event/registry.h"
#include "libctftrace/event/spans.h"
#include "libctftrace/state/durations.h"

const struct ctftrace_library *ctftrace_library_2(void) {
  static const struct ctftrace_library library = {
      .size = sizeof library,
      .resolve = site_resolve,
      .commit = commit_payload,
      .commit_texts = commit_texts,
      .reserve = commit_reserve,
      .publish = event_publish,
      .now = duration_now,
      .remember = span_remember,
      .recall = span_recall,
      .print = commit_printf,
      .start_with = ctftrace_start_with,
      .stop = ctftrace_stop,
      .flush = ctftrace_flush,
      .enable = ctftrace_enable,
      .snapshot = ctftrace_snapshot,
      .stats_sized = ctftrace_stats_sized,
      .declare = ctftrace_declare,
      .undeclare = ctftrace_undeclare,
      .event_enabled = ctftrace_event_enabled,
      .write = ctftrace_write,
  };
  return &library;
}
