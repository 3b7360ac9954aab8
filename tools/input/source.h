/* The traces that a command reads: opens them, applies -e, --begin, --end and --key-file, reports
 * damage, and shows progress. */
#pragma once

#include "ctfread.h"
#include "tools/input/machines.h"
#include "tools/util/flags.h"

/* What the user typed; NULL where nothing. */
struct source_flags {
  bool is_reopened; /* The warnings about these traces have been given. */
  const char *events, *begin, *end, *key_file;
  const struct symbol_flags *symbols; /* For rules on the names of functions. */
  bool needs_machines;                /* Even without rules. */
};

/* Rows for a command's table of flags. */
#define SOURCE_FLAG_KEY(typed) \
  { "key-file", 0, "FILE", "the key of an encrypted trace", &(typed).key_file, false }
/* clang-format off */
#define SOURCE_FLAGS(typed)                                                                        \
  {"events", 'e', "RULES", "only the events that these rules pick, such as "                       \
   "'app:*, -app:noisy, *[size > 4096]'", &(typed).events, true},                                  \
  {"begin", 0, "TIME", "only from this time: a date and time, seconds since the epoch, +2.5s "     \
   "from the start or -5min from the end", &(typed).begin, false},                                 \
  {"end", 0, "TIME", "only up to this time", &(typed).end, false}, SOURCE_FLAG_KEY(typed)
/* The same headings in the help of every command that reads. */
#define SOURCE_GROUPS ((const struct flag_group[]){                                                \
  {"What to read", "process|pid|all|events|level|begin|end|old-begin|old-end|new-begin|new-end|"   \
   "key-file"},                                                                                    \
  {"Names of functions", "skip|symbols|debuginfod"}, {0}})
/* clang-format on */

struct filter;

struct source {
  struct ctfread *reader;
  uint64_t damage;                  /* Reports so far. */
  uint64_t discarded, lost_packets; /* Sums so far. */
  int64_t begin_ns, end_ns;         /* The window; INT64_MIN and INT64_MAX where it is open. */
  bool hide_progress;               /* Set it while events go to the terminal. */
  bool gives_damage;                /* Set it to get damage as items too. */
  void (*before_message)(void *argument); /* May be set, to flush output first. */
  void *argument;
  struct filter *filter;
  struct machines machines;
  unsigned flags, countdown;
  uint64_t shown, cause,
      repeats; /* Reports; a hash of the last one's cause, and how often it came. */
};

/* `flags` are of enum ctfread_flag. Exits with a message after a wrong flag, or where no trace can
 * be read. */
void source_open(struct source *source, const char *path, const struct source_flags *typed,
                 unsigned flags);

/* The slow path of source_next(). */
const struct ctfread_item *source_sort_out(struct source *source, const struct ctfread_item *item);

/* As ctfread_next(), but damage and warnings go to standard error and are not returned, nor are
 * events that the rules reject. With CTFREAD_WITH_STATE, rejected stacks and modules still come,
 * as CTFREAD_STATE items. */
static inline const struct ctfread_item *source_next(struct source *source) {
  const struct ctfread_item *item = ctfread_next(source->reader);
  if (!item || item->kind != CTFREAD_EVENT || source->filter || !source->countdown)
    return source_sort_out(source, item);
  source->countdown--;
  return item;
}

/* For an event that the rules reject: whether it is one of those, and has been made such an item.
 */
bool source_keeps_as_state(const struct source *source, const struct ctfread_item *event);

/* As ctfread_refresh(). */
bool source_refresh(struct source *source);

/* As ctfread_skip_valid(), with progress. */
uint64_t source_pass(struct source *source, const struct ctfread_item *event);

/* Returns EXIT_GOOD, or EXIT_FAILED if there was damage. */
int source_close(struct source *source);

static inline bool is_own_trace(const struct ctfread_trace *trace) {
  return ctfread_trace_flags(trace) & CTFREAD_OWN_TRACE;
}
