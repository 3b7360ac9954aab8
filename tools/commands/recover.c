/* ctftrace recover: finishes the traces of processes that died, and repairs cut-off files. */
#include "tools/commands/command.h"
#include "tools/control/control.h"
#include "tools/util/flags.h"

static int run(int argc, char **argv) {
  const char *core = NULL, *file = NULL, *output = NULL, *key_file = NULL;
  const struct flag flags[] = {
      {"core", 0, "FILE", "Write the rings in a core dump to DIR, as a snapshot.", &core, false},
      {"buffer", 0, "FILE", "The same for a copy of a buffer file.", &file, false},
      {"output", 'o', "DIR", "The same as the operand DIR.", &output, false},
      {"key-file", 0, "FILE", "The key of a recording that was encrypted.", &key_file, false},
      {0},
  };
  const struct usage usage = {
      .synopsis = "recover [FLAGS] [DIR]",
      .description =
          "Writes the events that dead processes left in shared memory, and frees that memory.\n"
          "Then repairs stream files that were cut off, so that any reader opens the trace.\n"
          "Running processes are left alone, and running it twice does no harm. Without DIR it\n"
          "deals with all of your orphans, each in its own directory.\n",
      .examples = "ctftrace recover trace\n"
                  "ctftrace recover --core core.4242 trace\n",
      .flags = flags,
      .max_operands = 1,
  };
  if (parse_flags(&usage, argc, argv))
    output = argv[0];
  return recover_traces(output, core ? core : file, core, key_file);
}

const struct command command_recover = {"recover", "Finish the traces of processes that died", run};
