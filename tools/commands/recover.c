/* ctftrace recover: finishes the traces of processes that died, and repairs cut-off files. */
#include "tools/commands/command.h"
#include "tools/control/control.h"
#include "tools/util/flags.h"

static int run(int argc, char **argv) {
  const char *core = NULL, *file = NULL, *output = NULL, *key_file = NULL;
  const struct flag flags[] = {
      {"core", 0, "FILE", "write the rings in a core dump to DIR, as a snapshot", &core, false},
      {"buffer", 0, "FILE", "the same for a copy of a buffer file", &file, false},
      {"output", 'o', "DIR", "the same as the operand DIR", &output, false},
      {"key-file", 0, "FILE", "the key of an encrypted recording", &key_file, false},
      {0},
  };
  const struct usage usage = {
      .synopsis = "recover [FLAGS] [DIR]",
      .description =
          "Writes the events that dead processes left in shared memory, and frees that\n"
          "memory. Then repairs stream files that were cut off, so that any reader opens\n"
          "the trace. Running processes are left alone, and running it twice does no harm.\n"
          "Without DIR it finishes all of your orphans, each in its own folder.\n",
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
