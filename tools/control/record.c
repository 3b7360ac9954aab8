/* Runs a command, and drains its whole process tree from outside until that has ended. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "common/format/environment.h"
#include "libctftrace/drain/orphans.h"
#include "libctftrace/session/output.h"
#include "libctftrace/session/requests.h"
#include "tools/control/child.h"
#include "tools/control/control.h"
#include "tools/control/function_names.h"
#include "tools/control/program.h"
#include "tools/control/scan.h"
#include "tools/control/sink.h"
#include "tools/control/summary.h"
#include "tools/control/tree.h"
#include "tools/util/amounts.h"
#include "tools/util/files.h"
#include "tools/util/message.h"

/* A field that does not exist is refused before anything runs. Whether each rule met an event is
 * known only at the end, as the command may start other programs. */
static void check_rules(struct tree *tree, const struct record_options *options,
                        const struct program *program, const char *preload) {
  const struct settings *settings = &options->settings;
  tree_watch_rules(tree, "--events", settings->events);
  tree_watch_rules(tree, "--keep", settings->keep);
  if (settings->flight)
    tree_watch_rules(tree, "--snapshot-on", settings->triggers);
  if (strcmp(settings->stacks, USUAL_STACKS) != 0)
    tree_watch_rules(tree, "--stacks", settings->stacks);
  if (!tree->watch_count)
    return;
  if (program->is_readable_elf)
    scan_program(program->path, tree_note_event, tree);
  if (preload)
    scan_program(preload, tree_note_event, tree);
  for (size_t i = 0; i < tree->watch_count; i++) {
    const struct watched_rules *watched = &tree->watches[i];
    if (program->is_readable_elf)
      check_function_names(&watched->rules, watched->source, program->path, 0);
    bool open_ended = false; /* A glob may yet match an event of a child that has the field. */
    for (unsigned r = 0; r < watched->rules.count; r++)
      open_ended |= watched->rules.rule[r].node_count &&
                    watched->rules.strings[watched->rules.rule[r].pattern] == '*';
    if (!open_ended && !rules_check_fields(&watched->check, watched->source))
      exit(EXIT_USAGE);
  }
}

/* The cap is for a recording that runs for days; the watcher says so if it falls that far behind.
 */
static void make_temporary_output(struct settings *settings) {
  const char *folder = getenv("TMPDIR");
  folder = folder && *folder ? folder : "/tmp";
  format_into(settings->output, sizeof settings->output, "%s/ctftrace-XXXXXX", folder);
  /* The lock lasts as long as this process, and keeps the standby from removing the folder. */
  if (!mkdtemp(settings->output) ||
      flock(open(settings->output, O_RDONLY | O_DIRECTORY | O_CLOEXEC), LOCK_SH) != 0)
    die(EXIT_FAILED, "cannot make a folder in %s: %m; set TMPDIR, or name a directory with -o",
        folder);
  settings->max_size = settings->max_size ?: 1 << 30;
}

static uint64_t prepare_output(struct record_options *options, const char *command) {
  struct settings *settings = &options->settings;
  uint64_t id;
  if (options->send) {
    sys_random(&id, sizeof id);
    settings->output[0] = 0;
    return id | 1;
  }
  int error = output_prepare(settings, basename(command));
  if (error)
    die(EXIT_FAILED, "cannot record into %s: %s; name another directory with -o", settings->output,
        error_text(error));
  id = directory_id(settings->output);
  orphans_sweep(settings->output, id, "");
  return id;
}

static void tell_watcher(struct tree *tree, struct watcher *watcher, struct clock_pair until,
                         bool is_all) {
  const struct trace *trace = &tree->drain.journal->trace;
  struct written written = {.until = until, .is_all = is_all};
  if (trace->is_made && trace->frequency)
    format_into(written.folder, sizeof written.folder, "%s/%.*s", tree->config.settings.output,
                (int)sizeof trace->name, trace->name);
  watcher->take(watcher, &written);
}

/* The start of the round before: a thread that had read the clock by then has had time to finish
 * its event. Returns the nanoseconds until the next round. */
static uint64_t watched_step(struct tree *tree, struct watcher *watcher, struct clock_pair *last) {
  const uint64_t interval_ns = 50 * MILLISECOND;
  uint64_t age_ns = monotonic_ns() - last->monotonic_ns;
  if (age_ns < interval_ns)
    return smaller(tree_step(tree, false), interval_ns - age_ns);
  struct clock_pair now = clock_read_pair(&tree->drain.page->clock);
  uint64_t idle_ns = tree_step(tree, true);
  tell_watcher(tree, watcher, *last, false);
  *last = now;
  return smaller(idle_ns, interval_ns);
}

static void drain_until_done(struct tree *tree, struct child *child, struct watcher *watcher) {
  bool said_so = false;
  struct clock_pair last_round = tree->drain.clock.origin;
  for (;;) {
    uint32_t ticket = wakeup_ticket(&tree->recording.page->wakeup);
    bool had_ended = child->ended;
    enum child_state state = child_poll(child);
    if (state == CHILD_ALL_ENDED || state == CHILD_GIVEN_UP)
      return;
    bool must_look = state == CHILD_LEFT_OTHERS && !child->adopts;
    if (must_look && tree_is_deserted(tree))
      return;
    uint64_t idle_ns = watcher ? watched_step(tree, watcher, &last_round)
                               : tree_step(tree, child->ended && !had_ended);
    if (state == CHILD_LEFT_OTHERS && !said_so && monotonic_ns() - child->ended_ns > SECOND / 2) {
      said_so = true;
      complain("the command has ended, but processes that it started have not; recording them "
               "until they do, or until you interrupt");
    }
    if (state == CHILD_LEFT_OTHERS && (!said_so || child->interrupted || must_look))
      idle_ns = smaller(idle_ns, SECOND / 10);
    wakeup_wait(&tree->recording.page->wakeup, ticket, idle_ns);
  }
}

static void report_unshown(const struct tree *tree, const struct watcher *watcher) {
  const struct drain_totals *totals = &tree->drain.journal->totals;
  uint64_t written = totals->events - totals->unwritten;
  if (watcher->was_cut_short)
    complain("interrupted before all events were shown");
  else if (watcher->events_seen < written)
    complain("at least %s left the trace before their turn to be shown; a larger --max-size helps",
             as_count(written - watcher->events_seen, "event", "s").text);
}

static struct sink *open_standby_sink(void *plan) {
  return sink_open(plan, false);
}

/* Makes the recording and its standby. Returns its sink, or NULL. */
static struct sink *open_recording(struct tree *tree, struct record_options *options,
                                   const char *command) {
  struct watcher *watcher = options->watcher;
  tree->is_watched = watcher;
  tree->is_temporary = watcher && !options->settings.output[0];
  struct sink_plan *plan = sink_prepare(
      &(struct sink_options){options->packing, options->send, basename(command), options->quiet},
      &options->settings);
  struct sink *sink = sink_open(plan, true);
  if (tree->is_temporary)
    make_temporary_output(&options->settings);
  if (watcher) {
    memcpy(options->settings.events, watcher->events, sizeof watcher->events);
    watcher->must_stop = stop_is_requested;
  }
  const char *given = getenv(OUTPUT_VARIABLE);
  tree->config = (struct config){
      .external = true, .sends = !!options->send, .directory_id = prepare_output(options, command)};
  tree->config.settings = options->settings;
  format_into(tree->config.given_output, sizeof tree->config.given_output, "%s",
              given ? given : "");
  tree_start_standby(tree, sink ? open_standby_sink : NULL, plan);
  tree_open(tree, sink);
  return sink;
}

int record_command(struct record_options *options, char **command) {
  static struct tree tree;
  struct program program;
  program_find(&program, command[0]);
  const char *preload = options->no_preload || program.rejects_preload ? NULL : preload_find();
  struct linkage linkage = preload ? (struct linkage){0} : scan_linkage(program.path);
  /* Without the preload library, nothing else would bring it to events that are optional. */
  bool brings_runtime =
      linkage.takes_runtime && !linkage.needs_runtime && !program.why_not_preloaded;
  check_rules(&tree, options, &program, preload);
  struct sink *sink = open_recording(&tree, options, command[0]);
  struct watcher *watcher = options->watcher;

  struct child child;
  struct text variable = {0};
  recording_variable(&tree.recording, &variable);
  child_start(&child, program.path, command, brings_runtime ? runtime_find() : preload,
              must_have(variable.bytes), tree.recording.page);
  text_free(&variable);
  tree.child = &child;
  drain_until_done(&tree, &child, watcher);
  tree_finish(&tree);
  sink_close(sink);
  if (watcher)
    tell_watcher(&tree, watcher, (struct clock_pair){0}, true);
  if (tree.is_temporary)
    remove_tree(tree.config.settings.output);
  if (watcher)
    report_unshown(&tree, watcher);
  if (!child.failed_to_start)
    print_summary(
        &tree, &program,
        &(struct summary_options){preload, options->quiet, options->packing.key_file, options->send,
                                  linkage.needs_outdated || scan_finds_outdated(program.path)});
  tree_close(&tree);
  return child_exit_alike(&child);
}
