/* Runs a command, and drains its whole process tree from outside until that has ended. */
#include <stdlib.h>
#include <string.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "libctftrace/session/requests.h"
#include "tools/control/child.h"
#include "tools/control/control.h"
#include "tools/control/program.h"
#include "tools/control/scan.h"
#include "tools/control/sink.h"
#include "tools/control/summary.h"
#include "tools/control/tree.h"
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
    bool open_ended = false; /* A glob may yet match an event of a child that has the field. */
    for (unsigned r = 0; r < watched->rules.count; r++)
      open_ended |= watched->rules.rule[r].node_count &&
                    watched->rules.strings[watched->rules.rule[r].pattern] == '*';
    if (!open_ended && !rules_check_fields(&watched->check, watched->source))
      exit(EXIT_USAGE);
  }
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
  orphans_finish(settings->output, id, "");
  return id;
}

static void drain_until_done(struct tree *tree, struct child *child) {
  bool said_so = false;
  for (;;) {
    uint32_t ticket = wakeup_ticket(&tree->recording->wakeup);
    enum child_state state = child_poll(child);
    uint64_t idle_ns = tree_step(tree, child->reaped);
    if (state == CHILD_ALL_ENDED || state == CHILD_GIVEN_UP)
      return;
    if (state == CHILD_LEFT_OTHERS && !said_so && monotonic_ns() - child->ended_ns > SECOND / 2) {
      said_so = true;
      complain("the command has ended, but processes that it started have not; recording them "
               "until they do, or until you interrupt");
    }
    idle_ns = smaller(idle_ns, sink_work(tree->sink) * MILLISECOND);
    if (state == CHILD_LEFT_OTHERS && (!said_so || child->interrupted))
      idle_ns = smaller(idle_ns, SECOND / 10);
    wakeup_wait(&tree->recording->wakeup, ticket, idle_ns);
  }
}

int record_command(struct record_options *options, char **command) {
  static struct tree tree;
  struct program program;
  program_find(&program, command[0]);
  const char *preload = options->no_preload || program.rejects_preload ? NULL : preload_find();
  check_rules(&tree, options, &program, preload);
  tree.sink = sink_open(&options->packing, options->send, &options->settings);
  uint64_t directory = prepare_output(options, command[0]);
  tree_open(&tree, &options->settings, directory);

  struct child child;
  child_start(&child, program.path, command, preload, tree.page_path, &tree.recording->wakeup);
  tree.child = &child;
  drain_until_done(&tree, &child);
  tree_finish(&tree);
  sink_close(tree.sink);
  if (!child.failed_to_start)
    print_summary(&tree, &program,
                  &(struct summary_options){preload, options->quiet, options->packing.key_file,
                                            options->send});
  tree_close(&tree);
  return child_exit_alike(&child);
}
