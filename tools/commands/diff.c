/* `ctftrace diff`: its flags, a pass over each side, and the gate's verdict. */
#include <stdio.h>
#include <stdlib.h>

#include "common/base/values.h"
#include "tools/commands/command.h"
#include "tools/commands/rows_flag.h"
#include "tools/diff/write.h"
#include "tools/pass/pass.h"
#include "tools/util/amounts.h"
#include "tools/util/message.h"

struct request {
  struct pass_flags pass;
  const char *begins[SIDES], *ends[SIDES];
  const char *limit, *figures, *names, *least, *top, *json, *html;
};

/* A bit for each figure that a section's or a figure's name stands for. */
static uint32_t figures_named(struct span name) {
  const char *names[FIGURES + 1] = {0};
  uint32_t found = 0;
  for (int id = 0; id < FIGURES; id++) {
    const struct section *section = &sections[figures[id].section];
    names[id] = figures[id].name;
    if (span_is(name, "all") || span_is(name, names[id]) || span_is(name, section->name) ||
        span_is(name, section->aliases))
      found |= 1u << id;
  }
  if (found)
    return found;
  char *typed = must_have(strndup(name.at, name.length));
  found = 1u << parse_choice("--figures", typed, names);
  free(typed);
  return found;
}

static double parse_limit(const char *typed) {
  struct span text = span_trim(span_of(typed));
  const char *at = text.at, *end = text.at + text.length;
  struct number number;
  /* A bare 0.1 could mean 10% as well. */
  if (!read_number(&at, &number) || !span_is(span_trim((struct span){at, end - at}), "%"))
    die(EXIT_USAGE, "--fail-over %s: not a percentage; try 10%%", typed);
  return number.whole ? (double)number.integer : number.real;
}

static void parse_least(const char *typed, struct diff_options *options) {
  for (struct span list = span_of(typed ?: ""), item; span_next_item(&list, &item);) {
    uint64_t value;
    if (parse_count(item, &value))
      options->least[CELL_COUNT] = value;
    else if (parse_time(item, &value))
      options->least[CELL_TIME] = options->least_percentile = value;
    else if (parse_size(item, &value))
      options->least[CELL_BYTES] = value;
    else
      die(EXIT_USAGE, "--ignore-below %.*s: not a time, size or count; try 20ms,64KiB,100",
          (int)item.length, item.at);
  }
}

static struct diff_options parse_options(const struct request *request) {
  struct diff_options options = {
      .names = request->names,
      .least = {[CELL_COUNT] = 10, [CELL_BYTES] = 1024, [CELL_TIME] = 5000000},
      .least_percentile = 10000,
      .is_gate = request->limit,
      .limit = request->limit ? parse_limit(request->limit) : 0,
  };
  for (struct span list = span_of(request->figures), name; span_next_item(&list, &name);)
    options.chosen |= figures_named(name);
  if (!options.chosen)
    die(EXIT_USAGE, "--figures: the list is empty; try scopes,leaks");
  parse_least(request->least, &options);
  return options;
}

/* The first item of --figures of which nothing was compared, or an empty span. */
static struct span first_unmet(const struct request *request, const struct diff *diff) {
  for (struct span list = span_of(request->figures), name; span_next_item(&list, &name);)
    if (!(figures_named(name) & diff->compared))
      return name;
  return span_of("");
}

/* Of those that fail the gate, or NULL. A row says more than its section's sum. */
static const struct change *worst_change(const struct diff *diff) {
  const struct change *sum = NULL;
  for (size_t i = 0; i < diff->change_count; i++) {
    const struct change *change = &diff->changes[i];
    if (change->is_over && change->row->role != ROW_SUM)
      return change;
    sum = sum ?: change->is_over ? change : NULL;
  }
  return sum;
}

static void tell_surprises(const struct diff *diff) {
  const char *verdict = diff->options.is_gate ? "the gate fails, as" : "warning:";
  if (diff->unmatched_name.length)
    complain("%s no row is named `%.*s`; check --name", verdict, (int)diff->unmatched_name.length,
             diff->unmatched_name.at);
  if (diff->crashed)
    complain("%s %s crashed on the new side, and may have done less work", verdict,
             diff->crashed->name);
}

static void tell_verdict(const struct diff *diff, struct span unmet) {
  const struct change *over = worst_change(diff);
  const struct refusal *fatal = NULL;
  DICT_EACH(const struct refusal, refusal, diff->refusals)
    fatal = fatal ?: refusal->fails_gate ? refusal : NULL;
  if (over)
    complain("%s grew by more than %g%%, such as %s of %s",
             as_count(diff->over_count, "figure", "s").text, diff->options.limit,
             figures[over->figure].name, over->row->name);
  if (fatal)
    complain("the gate fails, as %s is not known: %s. Mend that, or leave it out with --figures",
             figures[fatal->figure].name, fatal->why);
  else if (unmet.length && !diff->unmatched_name.length)
    complain("the gate fails, as nothing of `%.*s` could be compared", (int)unmet.length, unmet.at);
  else if (diff->gate == GATE_PASSED && diff->refusals.count)
    warning("the gate passes on what was compared; the output lists what was not");
}

static bool is_page_to_stdout(const struct request *request) {
  return request->html && !strcmp(request->html, "-");
}

static void write_result(const struct request *request, const struct diff *diff, size_t rows,
                         int status) {
  struct output out, text;
  out_open(&out, NULL);
  out_open_memory(&text);
  text.colour = out.colour;
  if (is_page_to_stdout(request))
    diff_write_page(&text, diff);
  else if (request->json)
    diff_write_json(&text, diff);
  else
    diff_write_text(&text, diff, rows);
  /* A closed pipe would make `out` end the command with 0, which a failed gate must never do. */
  if (status == EXIT_GOOD)
    out_bytes(&out, text.buffer, out_length(&text));
  else if (!fwrite(text.buffer, out_length(&text), 1, stdout) || fflush(stdout))
    complain("%s: %m", out.name);
  out_close(&text);
  out_close(&out);
}

static int compare(const struct request *request, char **paths) {
  struct diff diff = {.options = parse_options(request)};
  size_t rows = parse_rows(request->top) ?: 10;
  if (request->json && is_page_to_stdout(request))
    die(EXIT_USAGE, "--json and --html - both write to standard output; give --html a file");
  struct pass passes[SIDES];
  for (int side = 0; side < SIDES; side++) {
    struct pass_flags typed = request->pass;
    typed.source.begin = request->begins[side] ?: typed.source.begin;
    typed.source.end = request->ends[side] ?: typed.source.end;
    pass_open(&passes[side], paths[side], &typed);
    side_start(&diff.sides[side], paths[side], &passes[side].analysis);
    passes[side].analysis.wants_scope_paths = request->html;
    pass_run(&passes[side]);
    side_finish(&diff.sides[side]);
    if (ctfread_earlier_runs(passes[side].source.reader))
      warning("%s: only the newest run was read; --all adds the earlier ones", paths[side]);
  }
  diff_compare(&diff);
  struct span unmet = first_unmet(request, &diff);
  if (unmet.length && diff.gate == GATE_PASSED)
    diff.gate = GATE_UNKNOWN;

  int status = diff.options.is_gate && diff.gate != GATE_PASSED ? EXIT_FAILED : EXIT_GOOD;
  if (request->html && !is_page_to_stdout(request)) {
    struct output page;
    out_open(&page, request->html);
    diff_write_page(&page, &diff);
    out_close(&page);
  }
  write_result(request, &diff, rows, status);
  tell_surprises(&diff);
  if (diff.options.is_gate)
    tell_verdict(&diff, unmet);
  diff_free(&diff);
  for (int side = 0; side < SIDES; side++)
    status |= pass_close(&passes[side]);
  return status;
}

static int run(int argc, char **argv) {
  struct request request = {0};
  struct pass_flags *both = &request.pass;
  const struct flag flags[] = {
      {"fail-over", 0, "PERCENT", "exit with 1 if a figure grew by more, or is not known",
       &request.limit, false},
      {"figures", 'f', "LIST", "only these sections or figures, such as 'leaks, scopes.p50_ns'",
       &request.figures, true},
      {"name", 0, "LIST", "only rows with these names, such as 'http:*, parse'", &request.names,
       true},
      {"ignore-below", 0, "LIST",
       "the least time, size and count that are a change (default 5ms,1KiB,10)", &request.least,
       true},
      {"top", 'n', "ROWS", "show so many changes of each section, or all", &request.top, false},
      {"json", 0, NULL, "write JSON, with every change", &request.json, false},
      {"html", 0, "FILE", "write a page with a flame graph of the changes", &request.html, false},
      {"begin", 0, "TIME", "only from this time on both sides, such as +2s", &both->source.begin,
       false},
      {"end", 0, "TIME", "only up to this time on both sides", &both->source.end, false},
      {"old-begin", 0, "TIME", "--begin for OLD alone", &request.begins[OLD], false},
      {"old-end", 0, "TIME", "--end for OLD alone", &request.ends[OLD], false},
      {"new-begin", 0, "TIME", "--begin for NEW alone", &request.begins[NEW], false},
      {"new-end", 0, "TIME", "--end for NEW alone", &request.ends[NEW], false},
      {"process", 'p', "LIST", "only these pids or program names", &both->processes, true},
      {"all", 0, NULL, "every run in each folder, not only the newest", &both->all, false},
      {"skip", 0, "LIST", "pass over these functions or modules as call sites", &both->skip, true},
      SOURCE_FLAG_KEY(both->source),
      SYMBOL_FLAGS(both->symbols),
      {0},
  };
  const struct usage usage = {
      .synopsis = "diff [FLAGS] OLD NEW",
      .description = "Ranks what changed between two runs, snapshots or ranges. The sections are\n"
                     "scopes, cpu, memory, leaks, files and locks.\n",
      .examples = "ctftrace diff before after\n"
                  "ctftrace diff --fail-over 10% --figures memory,leaks before after\n"
                  "ctftrace diff --html changes.html before after\n"
                  "ctftrace diff --old-end +10s --new-begin -10s trace trace\n",
      .flags = flags,
      .groups = SOURCE_GROUPS,
      .min_operands = 2,
      .max_operands = 2,
  };
  parse_flags(&usage, argc, argv);
  request.figures = request.figures ?: "all";
  return compare(&request, argv);
}

const struct command command_diff = {"diff", "Rank what changed between two traces", run};
