/* Opens the traces that a command reads, and sorts out what the command need not see. */
#include "tools/input/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/format/ids.h"
#include "tools/control/orphans.h"
#include "tools/input/filter.h"
#include "tools/input/moment.h"
#include "tools/pack/key.h"
#include "tools/util/amounts.h"
#include "tools/util/gaps.h"
#include "tools/util/message.h"
#include "tools/util/progress.h"

enum { MAX_REPORTS = 100, MAX_REPEATS = 3, PROGRESS_EVERY = 1 << 16 };

static struct moment moment_of_flag(const char *flag, const char *text, int64_t otherwise) {
  struct moment moment = {.kind = MOMENT_ABSOLUTE, .ns = otherwise};
  if (text && *text && !parse_moment(text, &moment))
    die(EXIT_USAGE,
        "%s %s: not a time; try '2024-05-01 12:00:00', seconds since the epoch, "
        "+2.5s (from the start) or -5min (from the end)",
        flag, text);
  return moment;
}

static void set_window(struct source *source, struct moment begin, struct moment end) {
  int64_t first_ns = 0, last_ns = 0;
  bool needs_last = begin.kind == MOMENT_BEFORE_END || end.kind == MOMENT_BEFORE_END;
  if (!ctfread_span(source->reader, &first_ns, needs_last ? &last_ns : NULL) &&
      !((source->flags & CTFREAD_FOLLOW) && begin.kind == MOMENT_ABSOLUTE &&
        end.kind == MOMENT_ABSOLUTE)) {
    warning("no event has a time, so --begin and --end are not applied");
    return;
  }
  source->begin_ns = moment_ns(&begin, first_ns, last_ns);
  source->end_ns = moment_ns(&end, first_ns, last_ns);
  if (source->begin_ns > source->end_ns)
    die(EXIT_USAGE, "--begin is later than --end");
  ctfread_seek(source->reader, source->begin_ns, source->end_ns);
}

static bool has_usable_trace(const struct ctfread *reader) {
  for (size_t i = 0; i < ctfread_trace_count(reader); i++)
    if (ctfread_trace_version(ctfread_trace_at(reader, i)))
      return true;
  return false;
}

static void warn_of_abandoned(const struct ctfread *reader, const char *path) {
  size_t count = traces_with(reader, CTFREAD_ABANDONED);
  if (count)
    warning("%s: the end of %s never came; `ctftrace recover %s` saves what is left", path,
            as_count(count, "trace", "s").text, path);
}

void source_open(struct source *source, const char *path, const struct source_flags *typed,
                 unsigned flags) {
  *source = (struct source){.flags = flags, .begin_ns = INT64_MIN, .end_ns = INT64_MAX};
  struct moment begin = moment_of_flag("--begin", typed->begin, INT64_MIN);
  struct moment end = moment_of_flag("--end", typed->end, INT64_MAX);
  if (typed->events && *typed->events)
    source->filter =
        filter_new(typed->events, path, typed->key_file, flags, typed->symbols, &source->machines);
  orphans_settle(path);
  source->reader = open_reader(path, typed->key_file, flags | CTFREAD_ADDS_TRACES);
  if (!typed->is_reopened && !warn_of_orphans(path))
    warn_of_abandoned(source->reader, path);
  if (!has_usable_trace(source->reader) && !(flags & CTFREAD_FOLLOW)) {
    source_next(source);
    suggest_snapshot(path);
    source_close(source);
    exit(EXIT_FAILED);
  }
  if (source->filter || typed->needs_machines)
    machines_find(&source->machines, source->reader);
  if (source->filter && !typed->is_reopened && ctfread_class_count(source->reader))
    filter_check(source->filter, source->reader);
  if ((typed->begin && *typed->begin) || (typed->end && *typed->end))
    set_window(source, begin, end);
}

/* A wrong key, say, fails every packet in the same words, but for the place and the numbers. */
static bool is_worth_showing(struct source *source, const char *message) {
  const char *place = strstr(message, ": offset ");
  uint64_t cause = 0;
  for (const char *c = place ? place : message; *c; c++)
    if (!place || *c < '0' || *c > '9')
      cause = cause * 131 + (uint8_t)*c;
  source->repeats = cause == source->cause ? source->repeats + 1 : 0;
  source->cause = cause;
  bool worth = source->repeats < MAX_REPEATS && source->shown < MAX_REPORTS;
  source->shown += worth;
  return worth;
}

static void report(struct source *source, const struct ctfread_item *item) {
  source->damage += item->kind == CTFREAD_DAMAGE;
  if (source->before_message)
    source->before_message(source->argument);
  if (item->kind == CTFREAD_WARNING)
    warning("%s", item->message);
  else if (is_worth_showing(source, item->message))
    complain("%s", item->message);
}

static void show_progress(struct source *source) {
  source->countdown = PROGRESS_EVERY;
  if (source->hide_progress)
    return;
  uint64_t done, total;
  ctfread_progress(source->reader, &done, &total);
  progress_show(done, total);
}

bool source_keeps_as_state(const struct source *source, const struct ctfread_item *event) {
  if (!(source->flags & CTFREAD_WITH_STATE) ||
      ctfread_class_stream_id(event->event_class) != STATE_STREAM || !is_own_trace(event->trace))
    return false;
  ((struct ctfread_item *)event)->kind = CTFREAD_STATE; /* A copy would have no packet. */
  return true;
}

const struct ctfread_item *source_sort_out(struct source *source, const struct ctfread_item *item) {
  for (; item; item = ctfread_next(source->reader)) {
    if (!source->countdown--)
      show_progress(source);
    if (item->kind == CTFREAD_EVENT) {
      if (!source->filter || filter_accepts(source->filter, item) ||
          source_keeps_as_state(source, item))
        return item;
    } else if (item->kind == CTFREAD_DAMAGE || item->kind == CTFREAD_WARNING) {
      report(source, item);
      if (source->gives_damage)
        return item;
    } else {
      source->discarded += item->kind == CTFREAD_DISCARDED ? item->count : 0;
      source->lost_packets += item->kind == CTFREAD_LOST_PACKETS ? item->count : 0;
      return item;
    }
  }
  progress_clear();
  return NULL;
}

bool source_refresh(struct source *source) {
  bool may_come = ctfread_refresh(source->reader);
  filter_refresh(source->filter);
  return may_come;
}

uint64_t source_pass(struct source *source, const struct ctfread_item *event) {
  uint64_t count = ctfread_skip_valid(event);
  source->countdown = count < source->countdown ? source->countdown - count : 0;
  return count;
}

int source_close(struct source *source) {
  progress_clear();
  if (source->damage > source->shown)
    complain("%" PRIu64 " more faults are not shown", source->damage - source->shown);
  ctfread_close(source->reader);
  filter_free(source->filter);
  source->reader = NULL;
  source->filter = NULL;
  return source->damage ? EXIT_FAILED : EXIT_GOOD;
}
