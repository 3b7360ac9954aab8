/* Measures the clock's frequency, and notes its drift. */
#include "libctftrace/drain/clock.h"

#include <fcntl.h>
#include <string.h>

#include "common/base/sys.h"
#include "libctftrace/drain/folder.h"

#define MINUTE (60 * SECOND)

/* Whether the recording's clock is the one that runs here, and not that of an earlier boot. */
static bool clock_runs_here(const struct drain *drain) {
  const struct clock_pair *origin = &drain->clock.origin;
  clock_join(&drain->clock);
  struct clock_pair now = clock_read_pair(&drain->page->clock);
  uint64_t moved = (now.wall_ns - now.monotonic_ns) - (origin->wall_ns - origin->monotonic_ns);
  return now.ticks >= origin->ticks && moved + SECOND < 2 * SECOND;
}

uint64_t drain_frequency(struct drain *drain) {
  if (LOAD(drain->page->clock.frequency) || clock_runs_here(drain))
    return clock_frequency(&drain->page->clock);
  if (drain->journal->frequency)
    return drain->journal->frequency;
  /* The process died before any drain ran, on another boot: this machine is the best guess. */
  struct trace_clock here = {.counts_cycles = drain->clock.counts_cycles};
  here.origin = clock_read_pair(&here);
  sleep_ns(10 * MILLISECOND);
  return drain->journal->frequency = clock_frequency(&here);
}

struct clock_pair drain_anchor(const struct drain *drain) {
  struct clock_pair latest = drain->journal->latest;
  bool far = latest.monotonic_ns > drain->clock.origin.monotonic_ns + MINUTE;
  return drain->journal->trace.snapshot && far ? latest : drain->clock.origin;
}

uint64_t drain_now(struct drain *drain) {
  if (drain->is_late)
    return drain->journal->latest.ticks;
  return drain->clock.counts_cycles ? clock_cycles(&drain->page->clock) : monotonic_ns();
}

static void write_pairs(struct drain *drain) {
  const struct journal *journal = drain->journal;
  char name[48] = CLOCK_FILE_PREFIX;
  struct text lines = {0};
  uuid_to_text(drain->clock.uuid, name + strlen(name));
  for (uint32_t i = 0; i < smaller(journal->pair_count, CLOCK_PAIRS); i++)
    text_format(&lines, "%llu %llu\n", (unsigned long long)journal->pairs[i].ticks,
                (unsigned long long)journal->pairs[i].wall_ns);
  struct sink_trace trace = sink_trace_of(drain);
  if (!lines.failed && drain_sends(drain))
    drain->sink->send(drain->sink, &trace, name, lines.bytes, lines.length);
  else if (!lines.failed && !output_open(drain))
    sys_replace_file(drain->output_fd, name, lines.bytes, lines.length);
  text_free(&lines);
}

/* A pair each minute, and fewer as the recording gets old. A full table keeps every other one. */
static void note_pair(struct drain *drain, struct clock_pair now) {
  struct journal *journal = drain->journal;
  struct clock_pair origin = drain->clock.origin;
  uint32_t count = smaller(journal->pair_count, CLOCK_PAIRS);
  uint64_t age = now.monotonic_ns - origin.monotonic_ns;
  uint64_t last = count ? journal->pairs[count - 1].monotonic_ns : origin.monotonic_ns;
  if (now.monotonic_ns < last + smaller(larger(age / 64, MINUTE), 60 * MINUTE) ||
      !pages_populate(journal->pairs, sizeof journal->pairs))
    return;
  if (count == CLOCK_PAIRS)
    for (count = 1; count < CLOCK_PAIRS / 2; count++)
      journal->pairs[count] = journal->pairs[2 * count];
  if (!count)
    journal->pairs[count++] = origin;
  journal->pairs[count] = now;
  journal->pair_count = count + 1;
  write_pairs(drain);
}

void clock_upkeep(struct drain *drain) {
  struct journal *journal = drain->journal;
  if (drain->is_late)
    return;
  drain_now(drain); /* Notices a counter that has started again. */
  journal->latest = clock_read_pair(&drain->page->clock);
  journal->frequency = drain_frequency(drain);
  if (!drain->settings.flight && journal->trace.is_made)
    note_pair(drain, journal->latest);
}
