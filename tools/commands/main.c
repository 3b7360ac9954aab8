/* The `ctftrace` command: picks a command from the table and runs it. */
#include "config.h"

#include <stdio.h>
#include <string.h>

#include "tools/commands/command.h"
#include "tools/util/flags.h"
#include "tools/util/message.h"

enum { GROUP_MOST = 6 };

/* In the order of `ctftrace --help`. NULL ends each group. */
static const struct {
  const char *job;
  const struct command *commands[GROUP_MOST + 1];
} groups[] = {
    {"Record", {&command_record, &command_list, &command_receive}},
    {"Watch and control a running program",
     {&command_top, &command_ps, &command_snapshot, &command_enable, &command_disable}},
    {"Read a trace",
     {&command_report, &command_print, &command_query, &command_diff, &command_export,
      &command_info}},
    {"Look after traces", {&command_check, &command_convert, &command_recover}},
};
enum { GROUP_COUNT = sizeof groups / sizeof groups[0] };

static void print_help(FILE *out) {
  fputs("usage: ctftrace COMMAND [ARGUMENTS]\n", out);
  for (int i = 0; i < GROUP_COUNT; i++) {
    fprintf(out, "\n%s:\n", groups[i].job);
    for (const struct command *const *command = groups[i].commands; *command; command++)
      fprintf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);
  }
  fputs("\nExamples:\n"
        "  ctftrace record -o trace --profile -- make -j2\n"
        "  ctftrace report trace\n\n"
        "`ctftrace COMMAND --help` has each command's flags and examples.\n",
        out);
}

static int run_command(int argc, char **argv) {
  struct suggestion nearest = {.typed = argv[0]};
  for (int i = 0; i < GROUP_COUNT; i++)
    for (const struct command *const *command = groups[i].commands; *command; command++) {
      if (!strcmp(argv[0], (*command)->name))
        return (*command)->run(argc, argv);
      suggest(&nearest, (*command)->name);
    }
  if (nearest.name)
    die(EXIT_USAGE, "%s: no such command; did you mean %s?", argv[0], nearest.name);
  die(EXIT_USAGE,
      "%s: no such command; `ctftrace --help` lists them, and `ctftrace record -- PROGRAM` traces "
      "a program",
      argv[0]);
}

int main(int argc, char **argv) {
  if (argc < 2) {
    print_help(stderr);
    return EXIT_USAGE;
  }
  if (argc > 2 && !strcmp(argv[1], "help"))
    return run_command(2, (char *[]){argv[2], (char[]){"--help"}, NULL});
  if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
    print_help(stdout);
    return EXIT_GOOD;
  }
  if (!strcmp(argv[1], "--version")) {
    puts(PACKAGE_STRING);
    return EXIT_GOOD;
  }
  return run_command(argc - 1, argv + 1);
}
