/* ctftrace list: the events that a program or a process has. */
#include "tools/commands/command.h"
#include "tools/control/control.h"
#include "tools/util/flags.h"

static int run(int argc, char **argv) {
  const char *events = NULL;
  const struct flag flags[] = {
      {"events", 'e', "RULES", "only the events that these rules pick", &events, true},
      {0},
  };
  const struct usage usage = {
      .synopsis = "list [FLAGS] BINARY|PID",
      .description = "Lists the events of a program and of the libraries that it needs, or those\n"
                     "of a running process, each with its fields. Nothing is run.\n",
      .examples = "ctftrace list ./server\n"
                  "ctftrace list -e 'http:*' 4242\n",
      .flags = flags,
      .min_operands = 1,
      .max_operands = 1,
  };
  parse_flags(&usage, argc, argv);
  return list_events(argv[0], events);
}

const struct command command_list = {"list", "List the events that a program has", run};
