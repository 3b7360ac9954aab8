/* `ctftrace export`: its flags, and the warnings that an export has no room for. */
#include "tools/output/export.h"

#include "tools/analysis/sections.h"
#include "tools/commands/command.h"
#include "tools/pass/pass.h"
#include "tools/query/table_files.h"
#include "tools/util/message.h"

enum format { FORMAT_CHROME, FORMAT_FOLDED, FORMAT_TABLES };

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
      {"to", 0, "FORMAT", "chrome, folded or tables", &to, false},
      {"weight", 'w', "WHAT", "of folded stacks, such as cpu, wall, bytes, leaked or wait",
       &weight_name, false},
      {"output", 'o', "FILE", "write here, not to standard output", &path, false},
      PASS_FLAGS(typed),
      {0},
  };
  const struct usage usage = {
      .synopsis = "export --to chrome|folded|tables [FLAGS] DIR",
      .description = "Writes Trace Event JSON for Perfetto, folded stacks for flame graph tools,\n"
                     "or a folder of tables for a database.\n",
      .examples = "ctftrace export --to chrome -o trace.json trace\n"
                  "ctftrace export --to folded --weight bytes trace | flamegraph.pl > heap.svg\n",
      .flags = flags,
      .min_operands = 1,
      .max_operands = 1,
  };
  parse_flags(&usage, argc, argv);
  if (!to)
    die(EXIT_USAGE, "export: no format given; add --to chrome, folded or tables");
  enum format format =
      parse_choice("--to", to, (const char *const[]){"chrome", "folded", "tables", NULL});
  enum weight weight = weight_name ? parse_choice("--weight", weight_name, weight_names) : WEIGHTS;
  if (weight_name && format != FORMAT_FOLDED)
    die(EXIT_USAGE, "--weight: only folded stacks have one; use it with --to folded");
  if (format == FORMAT_TABLES)
    return export_tables(argv[0], &typed, path);

  struct pass pass;
  struct output out;
  pass_open(&pass, argv[0], &typed);
  out_open(&out, path);
  if (format == FORMAT_CHROME)
    export_chrome(&out, &pass.analysis);
  pass.analysis.wants_scope_paths = format == FORMAT_FOLDED && weight >= WEIGHT_TIME;
  pass_run(&pass);
  if (format == FORMAT_FOLDED)
    export_folded(&out, &pass.analysis, weight);
  out_close(&out);
  warn_of_gaps(&pass.analysis);
  return pass_close(&pass);
}

const struct command command_export = {"export", "write a trace for Perfetto or flame graph tools",
                                       run};
