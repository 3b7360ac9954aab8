/* `ctftrace report`: its flags, and which form of the report goes where. */
#include <stdlib.h>

#include "common/base/values.h"
#include "tools/analysis/details.h"
#include "tools/analysis/slowest.h"
#include "tools/commands/command.h"
#include "tools/commands/rows_flag.h"
#include "tools/output/report.h"
#include "tools/output/value.h"
#include "tools/page/report.h"
#include "tools/pass/pass.h"
#include "tools/util/message.h"

struct request {
  struct pass_flags pass;
  const char *sections, *top, *sort, *by, *json, *html;
};

static int section_named(struct span name) {
  const char *names[SECTIONS + 1] = {0};
  for (int id = 0; id < SECTIONS; id++) {
    if (span_is(name, sections[id].name) || span_is(name, sections[id].aliases))
      return id;
    names[id] = sections[id].name;
  }
  char *typed = must_have(strndup(name.at, name.length));
  int id = parse_choice("--section", typed, names);
  free(typed);
  return id;
}

static unsigned parse_sections(const char *typed) {
  unsigned wanted = 0;
  for (struct span list = span_of(typed ?: ""), name; span_next_item(&list, &name);)
    wanted |= span_is(name, "all") ? (1u << SECTIONS) - 1 : 1u << section_named(name);
  return wanted;
}

static void check_sort(const char *typed, unsigned wanted) {
  for (int id = 0; id < SECTIONS; id++)
    if (!typed ||
        ((!wanted || wanted & 1u << id) && column_named(sections[id].columns, typed) >= 0))
      return;
  die(EXIT_USAGE,
      "--sort %s: no such column%s; give a heading as the report shows it, such as time", typed,
      wanted ? " in those sections" : "");
}

static void ask_for_details(struct analysis *analysis, const char *by, unsigned wanted,
                            size_t rows) {
  enum { RUNS_LEAST = 10, RUNS_MOST = 1000 }; /* Of each scope. */
  size_t runs = rows < RUNS_LEAST ? RUNS_LEAST : rows < RUNS_MOST ? rows : RUNS_MOST;
  bool wants_runs = !wanted || wanted & 1u << SECTION_SLOWEST;
  details_start(analysis, &(struct details_options){wants_runs ? runs : 0, by, out_text_value,
                                                    out_json_value});
  const char *known = by ? group_fields_unless_known(analysis, by) : NULL;
  if (known && *known)
    die(EXIT_USAGE, "--by %s: no scope has that field; try one of %s", by, known);
  if (known)
    die(EXIT_USAGE, "--by %s: no scope in this trace has fields", by);
}

static int make_report(const struct request *request, const char *path) {
  unsigned wanted = parse_sections(request->sections);
  size_t rows = parse_rows(request->top);
  check_sort(request->sort, wanted);
  if (request->json && request->html && !strcmp(request->html, "-"))
    die(EXIT_USAGE, "--json and --html - both write to standard output; give --html a file");

  struct pass pass;
  pass_open(&pass, path, &request->pass);
  ask_for_details(&pass.analysis, request->by, wanted, rows);
  struct output out, page;
  struct timeline *timeline = request->html ? timeline_new(&pass.analysis) : NULL;
  if (timeline)
    out_open(&page, request->html);
  pass_run(&pass);

  struct report report;
  report_build(&report, &pass.analysis, wanted, request->sort);
  for (int id = 0; rows && id < SECTIONS; id++)
    if (report.tables[id])
      table_cut(report.tables[id], rows);
  if (request->json || !timeline) {
    out_open(&out, NULL);
    request->json ? write_json(&out, &report) : write_text(&out, &report, rows);
    out_close(&out);
  }
  if (timeline) {
    write_page(&page, &report, timeline);
    out_close(&page);
  }
  report_free(&report);
  timeline_free(timeline);
  return pass_close(&pass);
}

static int run(int argc, char **argv) {
  struct request request = {0};
  const struct flag flags[] = {
      {"section", 's', "LIST", "only these sections", &request.sections, true},
      {"top", 'n', "ROWS", "show so many rows of each section, or all", &request.top, false},
      {"sort", 0, "COLUMN", "rank by this column, where there is one", &request.sort, false},
      {"by", 0, "FIELD", "give a scope a row for each value of this field", &request.by, false},
      {"skip", 0, "LIST",
       "pass over these functions or modules as call sites, such as 'xmalloc, libglib*'",
       &request.pass.skip, true},
      {"json", 0, NULL, "write JSON, with every row", &request.json, false},
      {"html", 0, "FILE", "write a page with a timeline and flame graphs", &request.html, false},
      PASS_FLAGS(request.pass),
      {0},
  };
  const struct usage usage = {
      .synopsis = "report [FLAGS] DIR",
      .description =
          "Ranks what a process tree spent its time and memory on. The sections are\n"
          "deadlocks, blocked, processes, cpu, threads, files, peers, clients, failures,\n"
          "descriptors, memory, leaks, mappings, locks, idle, scopes, slowest, counters,\n"
          "logs and events.\n",
      .examples = "ctftrace record -o trace --profile -- make -j2\n"
                  "ctftrace report trace\n"
                  "ctftrace report -s files --sort read -n 50 -p cc1 trace\n"
                  "ctftrace report -s scopes,slowest --by url trace\n"
                  "ctftrace report --html report.html trace\n",
      .flags = flags,
      .groups = SOURCE_GROUPS,
      .min_operands = 1,
      .max_operands = 1,
  };
  parse_flags(&usage, argc, argv);
  return make_report(&request, argv[0]);
}

const struct command command_report = {
    "report", "Show where the time and the memory went, as tables or a page", run};
