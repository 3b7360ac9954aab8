/* ctftrace enable and disable: change the rules of a running process. */
#include <string.h>

#include "tools/commands/command.h"
#include "tools/control/control.h"
#include "tools/util/flags.h"

static int run_enable(int argc, char **argv) {
  const char *level = NULL;
  const struct flag flags[] = {LEVEL_FLAG(level), {0}};
  struct usage usage = {
      .synopsis = "enable [--level LEVEL] PID [RULES]",
      .description = "Adds rules after those in force in a running process, and returns when they\n"
                     "hold. The pid of a `ctftrace record` stands for all that it traces.\n",
      .examples = "ctftrace enable 4242 'db:*'\n"
                  "ctftrace enable 4242 'libc_mem:malloc[size > 4096]'\n"
                  "ctftrace enable --level debug 4242\n",
      .flags = flags,
      .min_operands = 1,
      .max_operands = -1,
      .operand_ends_flags = true,
  };
  char *command = argv[0];
  argc = parse_flags(&usage, argc, argv);
  const char *pid = argv[0];
  char **rules = argv + 1;
  /* No rule starts so, and the flag may thus follow the pid. */
  if (*rules && !strncmp(*rules, "--level", strlen("--level"))) {
    usage.min_operands = 0;
    argv[0] = command;
    parse_flags(&usage, argc, rules = argv);
  }
  return enable_events(pid, rules, parse_level(level), false);
}

static int run_disable(int argc, char **argv) {
  static const struct usage usage = {
      .synopsis = "disable PID RULES",
      .description = "Switches events off in a running process, and returns when they are off.\n"
                     "With a condition, only the events that meet it are left out.\n",
      .examples = "ctftrace disable 4242 db:noisy\n"
                  "ctftrace disable 4242 '*'\n",
      .min_operands = 2,
      .max_operands = -1,
      .operand_ends_flags = true,
  };
  parse_flags(&usage, argc, argv);
  return enable_events(argv[0], argv + 1, NULL, true);
}

const struct command command_enable = {"enable", "Switch events on in a running process",
                                       run_enable};
const struct command command_disable = {"disable", "Switch events off in a running process",
                                        run_disable};
