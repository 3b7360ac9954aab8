/* ctftrace record: runs a command, and drains its whole process tree from outside. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/commands/command.h"
#include "tools/commands/watch.h"
#include "tools/util/flags.h"
#include "tools/util/message.h"

enum { MOST_SETTINGS = 32 };

/* Each setting is a flag, and a flag overrules its variable. */
static void read_options(struct record_options *options, int argc, char **argv) {
  const char *values[MOST_SETTINGS] = {0};
  static char help[MOST_SETTINGS][160], optional[MOST_SETTINGS][16];
  const struct flag own[] = {
      {"print", 0, NULL, "Show calls on standard error as they happen; keep no files without -o.",
       &options->print, false},
      {"no-preload", 0, NULL, "Record linked events alone, and no calls of libc.",
       &options->no_preload, false},
      {"compress", 0, "CODEC", "Compress each packet: zstd, gzip, bzip2 or xz.",
       &options->packing.compress, false},
      {"checksum", 0, "KIND", "Add a checksum to each packet: crc32, md5 or sha1.",
       &options->packing.checksum, false},
      {"encrypt", 0, NULL, "Encrypt each packet with the key of --key-file.",
       &options->packing.encrypt, false},
      {"key-file", 0, "FILE", "The key: 32 bytes, raw or in hex.", &options->packing.key_file,
       false},
      {"send", 0, "URL", "Send to tcp://HOST:PORT or udp://HOST:PORT; keep what is not delivered.",
       &options->send, false},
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
    const char *argument = setting->argument;
    if (argument && setting->bare) {
      snprintf(optional[i], sizeof optional[i], "[=%s]", argument);
      argument = optional[i];
    }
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
          "ctftrace record --print -e 'libc_io:*[error == ENOENT]' -- ./app\n"
          "ctftrace record -o trace --stacks -- make -j2\n"
          "ctftrace record -e 'libc_io:*, libc_mem:malloc[size > 4096]' -- ./app\n"
          "ctftrace record --flight --snapshot-on 'crash, db:query[duration > 50ms]' -- ./server\n",
      .flags = flags,
      .min_operands = 1,
      .max_operands = -1,
      .operand_ends_flags = true,
  };
  parse_flags(&usage, argc, argv);

  bool has_heap = false;
  settings_init(&options->settings);
  settings_read(&options->settings, (const char *const *)environ);
  for (unsigned i = 0; i < setting_count; i++) {
    const struct setting *setting = &setting_table[i];
    char source[40];
    snprintf(source, sizeof source, "--%s", setting->flag);
    if (values[i] && !settings_set(&options->settings, setting, source,
                                   !*values[i] && setting->bare ? setting->bare : values[i]))
      exit(EXIT_USAGE);
    bool is_given = values[i] || *(getenv(setting->variable) ?: "");
    options->has_events |= is_given && !strcmp(setting->flag, "events");
    has_heap |= is_given && !strcmp(setting->flag, "heap");
  }
  if (options->print)
    watch_prepare(options, has_heap || options->settings.heap_distance);
}

static int run(int argc, char **argv) {
  static struct record_options options;
  read_options(&options, argc, argv);
  return record_command(&options, argv);
}

const struct command command_record = {"record", "Run a command, and trace it and its children",
                                       run};
