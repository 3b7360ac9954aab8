/* ctftrace snapshot: has a running flight recorder write what it holds. */
#include "tools/commands/command.h"
#include "tools/control/control.h"
#include "tools/util/flags.h"

static int run(int argc, char **argv) {
  const struct usage usage = {
      .synopsis = "snapshot PID",
      .description =
          "Writes a snapshot of the whole flight recording that a process belongs to, while\n"
          "it runs on, and prints the snapshot's folder once it is whole. PID may also be\n"
          "that of a `ctftrace record`.\n",
      .examples = "ctftrace print \"$(ctftrace snapshot 4242)\"\n",
      .min_operands = 1,
      .max_operands = 1,
  };
  parse_flags(&usage, argc, argv);
  return snapshot_process(argv[0]);
}

const struct command command_snapshot = {"snapshot",
                                         "Write the events that a flight recorder holds", run};
