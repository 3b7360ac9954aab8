/* ctftrace info: what a trace holds, for people or as JSON. */
#include "tools/output/info.h"
#include "tools/commands/command.h"
#include "tools/input/source.h"

static int run_info(int argc, char **argv) {
  struct source_flags typed = {0};
  const char *json = NULL, *all = NULL;
  const struct flag flags[] = {{"json", 0, NULL, "write JSON", &json, false},
                               {"all", 0, NULL, "list every process and stream", &all, false},
                               SOURCE_FLAGS(typed),
                               {0}};
  const struct usage usage = {
      .synopsis = "info [FLAGS] DIR",
      .description =
          "Shows the processes, streams, event counts, time span and losses under DIR.\n",
      .examples = "ctftrace info trace\n"
                  "ctftrace info --json trace | jq .discarded\n",
      .flags = flags,
      .groups = SOURCE_GROUPS,
      .min_operands = 1,
      .max_operands = 1};
  parse_flags(&usage, argc, argv);
  struct source source;
  source_open(&source, argv[0], &typed, CTFREAD_BY_STREAM | CTFREAD_WITH_PACKETS);
  struct summary summary;
  summary_start(&summary, source.reader);
  for (const struct ctfread_item *item; (item = source_next(&source));)
    summary_take(&summary, item);
  summary_finish(&summary);
  summary.faults = source.damage;
  struct output out;
  out_open(&out, NULL);
  if (json)
    write_info_json(&out, &summary);
  else
    write_info_text(&out, &summary, all);
  out_close(&out);
  summary_free(&summary);
  return source_close(&source);
}

const struct command command_info = {"info", "Count the processes, events and losses of a trace",
                                     run_info};
