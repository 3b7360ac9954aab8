/* `ctftrace export`: its flags, and the warnings that an export has no room for. */
#include "tools/output/export.h"

#include <unistd.h>

#include "tools/analysis/sections.h"
#include "tools/commands/command.h"
#include "tools/pass/pass.h"
#include "tools/query/table_files.h"
#include "tools/util/message.h"

enum format { FORMAT_CHROME, FORMAT_FOLDED, FORMAT_PPROF, FORMAT_SPEEDSCOPE, FORMAT_TABLES };

static void warn_of_gaps(struct analysis *analysis) {
  struct report report = {.analysis = analysis};
  report_gather_notes(&report);
  for (size_t i = 0; i < report.note_count; i++)
    if (report.notes[i].kind != NOTE_UNSEEN)
      warning("%s", report.notes[i].text);
}

static int run(int argc, char **argv) {
  struct pass_flags typed = {0};
  const char *to = NULL, *weight_name = NULL, *path = NULL;
  const struct flag flags[] = {
      {"to", 0, "FORMAT", "chrome, folded, pprof, speedscope or tables", &to, false},
      {"weight", 'w', "WHAT", "what a stack weighs, such as cpu, wall, bytes, leaked or wait",
       &weight_name, false},
      {"output", 'o', "FILE", "write here, not to standard output", &path, false},
      PASS_FLAGS(typed),
      {0},
  };
  const struct usage usage = {
      .synopsis = "export --to FORMAT [FLAGS] DIR",
      .description = "Writes Trace Event JSON for Perfetto, folded stacks for flame graph tools,\n"
                     "a profile for pprof or speedscope, or a folder of tables for a database.\n",
      .examples = "ctftrace export --to chrome -o trace.json trace\n"
                  "ctftrace export --to folded --weight bytes trace | flamegraph.pl > heap.svg\n"
                  "ctftrace export --to pprof --weight cpu -o cpu.pb.gz trace\n",
      .flags = flags,
      .groups = SOURCE_GROUPS,
      .min_operands = 1,
      .max_operands = 1,
  };
  parse_flags(&usage, argc, argv);
  if (!to)
    die(EXIT_USAGE,
        "export: no format given; add --to chrome, folded, pprof, speedscope or tables");
  enum format format = parse_choice(
      "--to", to, (const char *const[]){"chrome", "folded", "pprof", "speedscope", "tables", NULL});
  enum weight weight = weight_name ? parse_choice("--weight", weight_name, weight_names) : WEIGHTS;
  if (weight_name && (format < FORMAT_FOLDED || format > FORMAT_SPEEDSCOPE))
    die(EXIT_USAGE, "--weight: only stacks have one; use it with --to folded, pprof or speedscope");
  if (format == FORMAT_PPROF && !path && isatty(STDOUT_FILENO))
    die(EXIT_USAGE, "--to pprof: a profile is not text; add -o FILE");
  if (format == FORMAT_TABLES)
    return export_tables(argv[0], &typed, path);

  struct pass pass;
  struct output out;
  pass_open(&pass, argv[0], &typed);
  out_open(&out, path);
  if (format == FORMAT_CHROME)
    export_chrome(&out, &pass.analysis);
  if (format == FORMAT_SPEEDSCOPE)
    export_speedscope(&out, &pass.analysis, weight);
  pass.analysis.wants_scope_paths = format != FORMAT_CHROME && weight >= WEIGHT_TIME;
  pass_run(&pass);
  if (format == FORMAT_FOLDED)
    export_folded(&out, &pass.analysis, weight);
  if (format == FORMAT_PPROF)
    export_pprof(&out, &pass.analysis, weight);
  out_close(&out);
  warn_of_gaps(&pass.analysis);
  return pass_close(&pass);
}

const struct command command_export = {"export",
                                       "Write a trace for viewers, profilers or databases", run};
