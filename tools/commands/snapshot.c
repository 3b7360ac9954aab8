/* ctftrace snapshot: has a running flight recorder write what it holds. */
#include "tools/commands/command.h"
#include "tools/control/control.h"
#include "tools/util/flags.h"

static int run(int argc, char **argv) {
  const struct usage usage = {
      .synopsis = "snapshot PID",
      .description =
          "Has a process in flight mode write a snapshot while it runs on, and prints the\n"
          "snapshot's folder once it is whole. The pid of a `ctftrace record` stands for\n"
          "all that it traces.\n",
      .examples = "ctftrace print \"$(ctftrace snapshot 4242)\"\n",
      .min_operands = 1,
      .max_operands = 1,
  };
  parse_flags(&usage, argc, argv);
  return snapshot_process(argv[0]);
}

const struct command command_snapshot = {"snapshot", "Write a running flight recorder's events",
                                         run};
