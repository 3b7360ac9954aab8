/* ctftrace ps: the processes that record, and the buffers that dead ones have left. */
#include "tools/commands/command.h"
#include "tools/control/control.h"
#include "tools/util/flags.h"

static int run(int argc, char **argv) {
  const char *json = NULL;
  const struct usage usage = {
      .synopsis = "ps [--json]",
      .description = "Lists your processes that record (everyone's, for root): events written and\n"
                     "lost, how full the rings are, and the shared memory that they take. Buffers\n"
                     "that dead processes have left are listed as orphans.\n",
      .examples = "ctftrace ps\n",
      .flags =
          (const struct flag[]){
              {"json", 0, NULL, "write JSON, with the rules in force", &json, false}, {0}},
  };
  parse_flags(&usage, argc, argv);
  return ps_print(json);
}

const struct command command_ps = {"ps", "List the processes that record, and orphaned buffers",
                                   run};
