/* What was recorded, what was lost and what helps, and the command to run next. */
#include "tools/control/summary.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/values.h"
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
  if (totals->unfinished && tree->is_temporary)
    complain("%s not shown, for want of room in TMPDIR",
             as_count(totals->unwritten, "event", "s").text);
  else if (totals->unfinished)
    complain("%s of %s not written yet; make room, then run: ctftrace recover %s",
             tree->config.settings.flight ? "the last snapshot"
                                          : as_count(totals->unwritten, "event", "s").text,
             as_count(totals->unfinished, "process", "es").text, directory);
  if (tree->drain.has_lost_member)
    complain("the events of some processes are lost, since their buffers in " SHARED_MEMORY_DIR
             " were deleted; if a logout did that, set RemoveIPC=no in logind.conf");
  if (tree->recording.page->untraced)
    complain("%s not traced, such as %s",
             as_count(tree->recording.page->untraced, "process", "es").text, why);
  if (totals->left_running)
    complain("%s left running, with tracing off",
             as_count(totals->left_running, "process", "es").text);
}

static void report_more(uint32_t count, const char *what) {
  if (count > BAD_ENDS_KEPT)
    complain("%s more %s", as_count(count - BAD_ENDS_KEPT, "process", "es").text, what);
}

static void report_killed(const struct tree *tree, const struct program *program) {
  const struct bad_ends *ends = &tree->recording.page->bad_ends;
  uint32_t count = LOAD(ends->killed_count);
  for (uint32_t i = 0; i < count && i < BAD_ENDS_KEPT; i++) {
    struct killed_process killed = ends->killed[i];
    const char *name = tree_program_of(tree, killed.pid),
               *core = WCOREDUMP(killed.status) ? ", and dumped core" : "";
    char signal[16];
    signal_name(WTERMSIG(killed.status), signal);
    if (!name && killed.pid == (uint32_t)tree->child->pid)
      name = basename(program->path);
    if (killed.pid)
      complain("%s (%u) was killed by %s%s", name ?: "a process", killed.pid, signal, core);
    else
      complain("a command of system() or popen() was killed by %s%s", signal, core);
  }
  report_more(count, "died of signals");
}

static void tell_of_unstarted(const char *name, uint32_t pid) {
  complain("the dynamic linker could not start %s (%u); `ldd -r` on it shows the library or symbol "
           "that is missing",
           name, pid);
}

/* Returns whether the command itself is such a program. A parent may have noted a start after its
 * child had joined. */
static bool report_unstarted(const struct tree *tree, const struct program *program,
                             bool preloaded) {
  const struct bad_ends *ends = &tree->recording.page->bad_ends;
  const struct child *child = tree->child;
  uint32_t count = LOAD(ends->unstarted_count);
  for (uint32_t i = 0; i < count && i < BAD_ENDS_KEPT; i++) {
    char name[sizeof ends->unstarted->name];
    copy_shared_text(name, ends->unstarted[i].name, sizeof name);
    if (!tree_program_of(tree, ends->unstarted[i].pid))
      tell_of_unstarted(*name ? name : "a program", ends->unstarted[i].pid);
  }
  report_more(count, "could not start");
  bool is_command = preloaded && !program->why_not_preloaded && !tree->image_count &&
                    !tree->recording.page->untraced && child->status == W_EXITCODE(127, 0);
  if (is_command)
    tell_of_unstarted(program->path, child->pid);
  return is_command;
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
  bool never_started = report_unstarted(tree, program, options->preloaded);
  if (!options->quiet)
    report_killed(tree, program);
  if (!totals->processes && !options->is_outdated && !never_started && !tree->drain.has_lost_member)
    explain_silence(tree, program, options->preloaded);
  else if (totals->processes && !options->quiet && !tree->is_temporary)
    complain("%s of %s, %s %s %s",
             tree->config.settings.flight
                 ? as_count(tree->recording.page->snapshots, "snapshot", "s").text
                 : as_count(totals->events - totals->unwritten, "event", "s").text,
             as_count(tree_count_processes(tree), "process", "es").text,
             as_size(totals->bytes).text,
             options->send ? "for"
             : totals->discarded || totals->unfinished || tree->drain.has_lost_member
                 ? "in"
                 : "with none lost, in",
             directory.bytes);
  if (totals->processes && program->why_not_preloaded && options->preloaded && !options->quiet)
    complain("%s %s, so its own calls of libc are not in the trace", program->path,
             program->why_not_preloaded);
  report_losses(tree, directory.bytes, options->quiet);
  if (has_trace && !options->quiet && !tree->is_temporary && !options->send)
    complain("next: ctftrace %s %s%s", options->preloaded ? "report" : "print", key.bytes,
             directory.bytes);
  text_free(&directory);
  text_free(&key);
}
