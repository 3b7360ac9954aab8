/* What was recorded, what was lost and what helps, and the command to run next. */
#include "tools/control/summary.h"

#include <string.h>
#include <unistd.h>

#include "common/format/files.h"
#include "libctftrace/session/requests.h"
#include "tools/util/amounts.h"
#include "tools/util/message.h"

/* As short as the current directory allows, and quoted where a shell needs it. */
static void add_path(struct text *text, const char *path) {
  char here[PATH_MAX];
  size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;
  if (length > 1 && !strncmp(path, here, length) && path[length] == '/' && path[length + 1] != '-')
    path += length + 1;
  bool plain = !path[strcspn(path, " \t\n'\"\\$`!*?&|;<>()[]{}#~")];
  text_add(text, plain ? "" : "'");
  for (; *path; path++)
    text_add_bytes(text, *path == '\'' ? "'\\''" : path, *path == '\'' ? 4 : 1);
  text_add(text, plain ? "" : "'");
}

static void explain_silence(const struct tree *tree, const struct program *program,
                            bool preloaded) {
  if (program->why_not_preloaded)
    complain("nothing was traced: %s %s, so it does not load the preload library", program->path,
             program->why_not_preloaded);
  else if (tree->drain.journal->totals.declared)
    complain("nothing was traced: no event that happened matches the rules `%s`",
             tree->config.settings.events);
  else if (preloaded)
    complain("nothing was traced: %s made no call that the preload library sees", program->path);
  else
    complain("nothing was traced: %s wrote no event of its own; leave out --no-preload to see its "
             "calls of libc",
             program->path);
}

static void report_losses(const struct tree *tree, const char *directory, bool quiet) {
  const struct drain_totals *totals = &tree->drain.journal->totals;
  char why[sizeof tree->recording.page->untraced_why];
  copy_shared_text(why, tree->recording.page->untraced_why, sizeof why);
  if (totals->discarded)
    complain("%s lost; %s", as_count(totals->discarded, "event", "s").text,
             tree->drain.journal->has_failed ? "the trace could not be written in time"
             : tree->config.settings.wait_ns == WAIT_FOREVER
                 ? "a larger --buffer helps, or more room in " SHARED_MEMORY_DIR
                 : "a larger --buffer helps, or --wait forever, or fewer events with -e");
  if (totals->waited_ns >= SECOND / 10 && (!quiet || totals->discarded))
    complain("threads waited %.1f s in all for the trace to be written; a faster disk helps, or a "
             "larger --buffer, or fewer events with -e",
             (double)totals->waited_ns / SECOND);
  if (totals->unfinished)
    complain("%s of %s not written yet; make room, then run: ctftrace recover %s",
             tree->config.settings.flight ? "the last snapshot"
                                          : as_count(totals->unwritten, "event", "s").text,
             as_count(totals->unfinished, "process", "es").text, directory);
  if (tree->recording.page->untraced)
    complain("%s not traced, such as %s",
             as_count(tree->recording.page->untraced, "process", "es").text, why);
  if (totals->left_running)
    complain("%s left running, with tracing off",
             as_count(totals->left_running, "process", "es").text);
}

void print_summary(struct tree *tree, const struct program *program,
                   const struct summary_options *options) {
  const struct drain_totals *totals = &tree->drain.journal->totals;
  struct text directory = {0}, key = {0};
  add_path(&directory, options->send ? options->send : tree->config.settings.output);
  text_add(&key, options->key_file ? "--key-file " : "");
  if (options->key_file) {
    add_path(&key, options->key_file);
    text_add(&key, " ");
  }
  for (size_t i = 0; i < tree->watch_count; i++)
    rules_check_report(&tree->watches[i].check, tree->watches[i].source);

  bool has_trace =
      totals->processes && (!tree->config.settings.flight || tree->recording.page->snapshots);
  char outdated[sizeof tree->recording.page->outdated];
  copy_shared_text(outdated, tree->recording.page->outdated, sizeof outdated);
  if (*outdated || options->is_outdated)
    complain("%s, or a library of it, was built with ctftrace 1, so its own events are not in the "
             "trace; rebuild it",
             *outdated ? outdated : program->path);
  if (!totals->processes && !options->is_outdated)
    explain_silence(tree, program, options->preloaded);
  else if (totals->processes && !options->quiet)
    complain("%s of %s, %s %s %s",
             tree->config.settings.flight
                 ? as_count(tree->recording.page->snapshots, "snapshot", "s").text
                 : as_count(totals->events - totals->unwritten, "event", "s").text,
             as_count(tree_count_processes(tree), "process", "es").text,
             as_size(totals->bytes).text,
             options->send                             ? "for"
             : totals->discarded || totals->unfinished ? "in"
                                                       : "with none lost, in",
             directory.bytes);
  if (totals->processes && program->why_not_preloaded && options->preloaded && !options->quiet)
    complain("%s %s, so its own calls of libc are not in the trace", program->path,
             program->why_not_preloaded);
  report_losses(tree, directory.bytes, options->quiet);
  if (has_trace && !options->quiet && !options->send)
    complain("next: ctftrace %s %s%s", options->preloaded ? "report" : "print", key.bytes,
             directory.bytes);
  text_free(&directory);
  text_free(&key);
}
