/* `ctftrace query`: its flags. */
#include "tools/query/query.h"

#include "tools/commands/command.h"

static int run(int argc, char **argv) {
  struct pass_flags typed = {0};
  const char *format_name = "table";
  const struct flag flags[] = {
      {"format", 'f', "FORMAT", "table (default), csv or jsonl", &format_name, false},
      {"skip", 0, "LIST", "pass over these functions or modules as call sites", &typed.skip, true},
      PASS_FLAGS(typed),
      {0},
  };
  const struct usage usage = {
      .synopsis = "query [FLAGS] DIR [SQL]",
      .description =
          "Answers a statement in SQLite's SQL. Without one, it lists the tables and their\n"
          "columns. Each event name is a table. So are events, spans, calls, allocations,\n"
          "samples, stacks, threads and processes.\n",
      .examples = "ctftrace query trace 'SELECT sum(n) FROM \"app:tick\"'\n"
                  "ctftrace query trace 'SELECT name, percentile(duration_ns, 99) FROM spans GROUP "
                  "BY name'\n",
      .flags = flags,
      .groups = SOURCE_GROUPS,
      .min_operands = 1,
      .max_operands = 2,
  };
  parse_flags(&usage, argc, argv);
  enum result_format format =
      parse_choice("--format", format_name, (const char *const[]){"table", "csv", "jsonl", NULL});
  struct dataset dataset;
  dataset_open(&dataset, argv[0], &typed);
  int status = query_run(&dataset, argv[1], format);
  int trace_status = dataset_close(&dataset);
  return status ?: trace_status;
}

const struct command command_query = {"query", "Answer a question about a trace in SQL", run};
