/* ctftrace record: runs a command, and drains its whole process tree from outside. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "libctftrace/session/requests.h"
#include "tools/commands/command.h"
#include "tools/control/child.h"
#include "tools/control/list_files.h"
#include "tools/control/program.h"
#include "tools/control/summary.h"
#include "tools/control/tree.h"
#include "tools/net/outlet.h"
#include "tools/util/flags.h"
#include "tools/util/message.h"

enum { MOST_SETTINGS = 32 };

struct options {
  struct settings settings;
  struct outlet_flags outlet;
  const char *no_preload, *quiet;
};

/* Each setting is a flag, and a flag overrules its variable. */
static void read_options(struct options *options, int argc, char **argv) {
  const char *values[MOST_SETTINGS] = {0}, *encrypt = NULL;
  static char help[MOST_SETTINGS][160];
  const struct flag own[] = {
      {"no-preload", 0, NULL, "Record linked events alone, and no calls of libc.",
       &options->no_preload, false},
      {"compress", 0, "CODEC", "Compress each packet: zstd, gzip, bzip2 or xz.",
       &options->outlet.compress, false},
      {"checksum", 0, "KIND", "Add a checksum to each packet: crc32, md5 or sha1.",
       &options->outlet.checksum, false},
      {"encrypt", 0, NULL, "Encrypt each packet with the key of --key-file.", &encrypt, false},
      {"key-file", 0, "FILE", "The key: 32 bytes, raw or in hex.", &options->outlet.key_file,
       false},
      {"send", 0, "URL", "Send to tcp://HOST:PORT or udp://HOST:PORT, and write no files.",
       &options->outlet.send, false},
      {"quiet", 'q', NULL, "Leave out the summary, unless something was lost.", &options->quiet,
       false},
      {0},
  };
  struct flag flags[MOST_SETTINGS + sizeof own / sizeof *own];
  for (unsigned i = 0; i < setting_count; i++) {
    const struct setting *setting = &setting_table[i];
    bool has_default =
        setting->argument && setting->initial[0] && strcmp(setting->initial, "none") != 0;
    snprintf(help[i], sizeof help[i], "%c%s%s%s%s.", setting->help[0] - 'a' + 'A',
             setting->help + 1, has_default ? " (default " : "",
             has_default ? setting->initial : "", has_default ? ")" : "");
    const char *argument = setting->argument && setting->bare ? "[=RULES]" : setting->argument;
    bool is_list = argument && (strstr(argument, "RULES") || strstr(argument, "LIST"));
    flags[i] =
        (struct flag){setting->flag, setting->letter, argument, help[i], &values[i], is_list};
  }
  memcpy(flags + setting_count, own, sizeof own);
  const struct usage usage = {
      .synopsis = "record [FLAGS] [--] COMMAND...",
      .description =
          "Runs a command and all of its children, and records their own events and their\n"
          "calls of libc. It exits as the command did. Most flags are also variables, such\n"
          "as CTFTRACE_BUFFER; see ctftrace(7).\n",
      .examples =
          "ctftrace record -o trace --stacks -- make -j2\n"
          "ctftrace record -e 'libc_io:*, libc_mem:malloc[size > 4096]' -- ./app\n"
          "ctftrace record --flight --snapshot-on 'crash, db:query[duration > 50ms]' -- ./server\n",
      .flags = flags,
      .min_operands = 1,
      .max_operands = -1,
      .operand_ends_flags = true,
  };
  parse_flags(&usage, argc, argv);
  options->outlet.encrypt = encrypt;

  settings_init(&options->settings);
  settings_read(&options->settings, (const char *const *)environ);
  for (unsigned i = 0; i < setting_count; i++) {
    const struct setting *setting = &setting_table[i];
    char source[40];
    snprintf(source, sizeof source, "--%s", setting->flag);
    if (values[i] && !settings_set(&options->settings, setting, source,
                                   !*values[i] && setting->bare ? setting->bare : values[i]))
      exit(EXIT_USAGE);
  }
}

/* A field that does not exist is refused before anything runs. Whether each rule met an event is
 * known only at the end, as the command may start other programs. */
static void check_rules(struct tree *tree, const struct options *options,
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

static uint64_t prepare_output(struct options *options, const char *command, bool sends) {
  struct settings *settings = &options->settings;
  uint64_t id;
  if (sends) {
    sys_random(&id, sizeof id);
    settings->output[0] = 0;
    return id | 1;
  }
  const char *slash = strrchr(command, '/');
  int error = output_prepare(settings, slash ? slash + 1 : command);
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
    uint32_t ticket = bell_ticket(&tree->recording->bell);
    enum child_state state = child_poll(child);
    uint64_t idle_ns = tree_step(tree, child->reaped);
    if (state == CHILD_ALL_ENDED || state == CHILD_GIVEN_UP)
      return;
    if (state == CHILD_LEFT_OTHERS && !said_so && monotonic_ns() - child->ended_ns > SECOND / 2) {
      said_so = true;
      complain("the command has ended, but processes that it started have not; recording them "
               "until they do, or until you interrupt");
    }
    if (tree->outlet)
      idle_ns = smaller(idle_ns, outlet_work(tree->outlet) * MILLISECOND);
    if (state == CHILD_LEFT_OTHERS && (!said_so || child->interrupted))
      idle_ns = smaller(idle_ns, SECOND / 10);
    bell_sleep(&tree->recording->bell, ticket, idle_ns);
  }
}

static int run(int argc, char **argv) {
  static struct options options;
  static struct tree tree;
  struct program program;
  read_options(&options, argc, argv);
  program_find(&program, argv[0]);
  const char *preload = options.no_preload || program.rejects_preload ? NULL : preload_find();
  check_rules(&tree, &options, &program, preload);
  int status = outlet_open(&options.outlet, &options.settings, &tree.outlet);
  if (status)
    return status;
  uint64_t directory = prepare_output(&options, argv[0], options.outlet.send);
  tree_open(&tree, &options.settings, directory);

  struct child child;
  child_start(&child, program.path, argv, preload, tree.page_path, &tree.recording->bell);
  tree.child = &child;
  drain_until_done(&tree, &child);
  tree_finish(&tree);
  if (tree.outlet)
    outlet_close(tree.outlet);
  if (!child.failed_to_start)
    print_summary(&tree, &program,
                  &(struct summary_options){.preloaded = preload,
                                            .quiet = options.quiet,
                                            .key_file = options.outlet.key_file,
                                            .sent_to = options.outlet.send});
  tree_close(&tree);
  return child_exit_alike(&child);
}

const struct command command_record = {"record", "Run a command, and trace it and its children",
                                       run};
