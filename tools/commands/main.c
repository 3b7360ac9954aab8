/* The `ctftrace` command: picks a command from the table and runs it. */
#include "config.h"

#include <stdio.h>
#include <string.h>

#include "tools/commands/command.h"
#include "tools/util/flags.h"
#include "tools/util/message.h"

/* In the order of `ctftrace --help`. */
static const struct command *const commands[] = {
    &command_record,   &command_print,   &command_info,   &command_check,   &command_report,
    &command_query,    &command_diff,    &command_export, &command_convert, &command_receive,
    &command_list,     &command_ps,      &command_top,    &command_enable,  &command_disable,
    &command_snapshot, &command_recover,
};
enum { COMMAND_COUNT = sizeof commands / sizeof commands[0] };

static void print_help(FILE *out) {
  fputs("usage: ctftrace COMMAND [ARGUMENTS]\n\n", out);
  for (int i = 0; i < COMMAND_COUNT; i++)
    fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
  fputs("\nExample:\n"
        "  ctftrace record -o trace --stacks -- make -j2\n"
        "  ctftrace report trace\n\n"
        "`ctftrace COMMAND --help` has each command's flags and examples.\n",
        out);
}

static int run_command(int argc, char **argv) {
  struct suggestion nearest = {.typed = argv[0]};
  for (int i = 0; i < COMMAND_COUNT; i++) {
    if (!strcmp(argv[0], commands[i]->name))
      return commands[i]->run(argc, argv);
    suggest(&nearest, commands[i]->name);
  }
  if (nearest.name)
    die(EXIT_USAGE, "%s: no such command; did you mean %s?", argv[0], nearest.name);
  die(EXIT_USAGE, "%s: no such command; try `ctftrace --help`", argv[0]);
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
