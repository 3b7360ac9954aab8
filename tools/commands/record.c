/* ctftrace record: runs a command, and drains its whole process tree from outside. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/values.h"
#include "tools/commands/command.h"
#include "tools/util/flags.h"
#include "tools/util/message.h"
#include "tools/watch/watch.h"

enum { MOST_SETTINGS = 32 };

static const struct flag_group groups[] = {
    {"Output", "output|print|max-size|quiet"},
    {"What to record", "events|level|stacks|context|locks|no-follow|no-preload"},
    {"Profiles", "profile|cpu|heap"},
    {"The flight recorder", "flight|snapshot-on|snapshot-interval|keep"},
    {"Packing and sending", "compress|checksum|encrypt|key-file|send"},
    {"Tuning", "buffer|wait|clock|header"},
    {0},
};

/* A flag for each setting, which leaves what is typed for it in `values`. */
static void make_setting_flags(struct flag *flags, const char **values) {
  static char help[MOST_SETTINGS][160], optional[MOST_SETTINGS][16];
  for (unsigned i = 0; i < setting_count; i++) {
    const struct setting *setting = &setting_table[i];
    bool has_default = setting->argument && !setting->bare && setting->initial[0] &&
                       strcmp(setting->initial, "none") != 0;
    snprintf(help[i], sizeof help[i], "%s%s%s%s", setting->help, has_default ? " (default " : "",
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
}

/* A flag overrules its variable. */
static void apply_settings(struct record_options *options, const char *const *values) {
  bool has_heap = false;
  const char *flight_flag = NULL;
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
    if (values[i] && span_is(span_of(setting->flag), "snapshot-on|snapshot-interval"))
      flight_flag = setting->flag;
  }
  if (flight_flag && !options->settings.flight)
    complain("warning: --%s does nothing without --flight", flight_flag);
  if (options->print)
    watch_prepare(options, has_heap || options->settings.heap_distance);
}

static void read_options(struct record_options *options, int argc, char **argv) {
  const char *values[MOST_SETTINGS] = {0};
  const struct flag own[] = {
      {"print", 0, NULL, "show calls on standard error as they happen; keep no files without -o",
       &options->print, false},
      {"no-preload", 0, NULL, "record the program's own events, and no calls of libc",
       &options->no_preload, false},
      {"compress", 0, "SCHEME", "compress each packet: zstd, gzip, xz or bzip2",
       &options->packing.compress, false},
      {"checksum", 0, "SCHEME", "checksum each packet: crc32, md5 or sha1",
       &options->packing.checksum, false},
      {"encrypt", 0, NULL, "encrypt each packet with the key of --key-file",
       &options->packing.encrypt, false},
      {"key-file", 0, "FILE", "the key: 32 bytes, raw or in hex", &options->packing.key_file,
       false},
      {"send", 0, "URL",
       "send to tcp://HOST:PORT or udp://HOST:PORT, and keep what is not delivered", &options->send,
       false},
      {"quiet", 'q', NULL, "leave out the summary, unless something was lost", &options->quiet,
       false},
      {0},
  };
  struct flag flags[MOST_SETTINGS + sizeof own / sizeof *own];
  make_setting_flags(flags, values);
  memcpy(flags + setting_count, own, sizeof own);
  const struct usage usage = {
      .synopsis = "record [FLAGS] [--] COMMAND...",
      .description =
          "Runs a command and all of its children, and records their own events and their\n"
          "calls of libc. It exits as the command did. Most flags are also variables, such\n"
          "as CTFTRACE_BUFFER; see ctftrace(7).\n",
      .examples =
          "ctftrace record -o trace --profile -- make -j2\n"
          "ctftrace record --print -e 'libc_io:*[error == ENOENT]' -- ./app\n"
          "ctftrace record -e 'libc_io:*, libc_mem:malloc[size > 4096]' -- ./app\n"
          "ctftrace record --flight --snapshot-on 'db:query[duration > 50ms]' -- ./server\n",
      .flags = flags,
      .groups = groups,
      .min_operands = 1,
      .max_operands = -1,
      .operand_ends_flags = true,
  };
  parse_flags(&usage, argc, argv);
  apply_settings(options, values);
}

static int run(int argc, char **argv) {
  static struct record_options options;
  read_options(&options, argc, argv);
  return record_command(&options, argv);
}

const struct command command_record = {"record", "Run a command, and trace it and its children",
                                       run};
