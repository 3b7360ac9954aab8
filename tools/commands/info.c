/* ctftrace info: what a trace holds, for people or as JSON. */
#include <inttypes.h>

#include "libctfread/inside.h"
#include "tools/analysis/summary.h"
#include "tools/commands/command.h"
#include "tools/output/value.h"
#include "tools/util/message.h"

enum { MOST_ROWS = 20 };

static const char *version_of(const struct ctfread_trace *trace) {
  static const char *const names[] = {[CTF_1_6] = "1.6", [CTF_1_8] = "1.8", [CTF_2] = "2"};
  return names[trace_model(trace)->version];
}

static uint64_t duration_of(const struct summary *summary) {
  return summary->has_time ? (uint64_t)summary->last_ns - (uint64_t)summary->first_ns : 0;
}

static void json_string(struct output *out, const char *before, const char *text) {
  out_text(out, before);
  out_json(out, text, strlen(text));
}

static void json_tally(struct output *out, const struct tally *tally) {
  out_format(out,
             "\"events\":%" PRIu64 ",\"discarded\":%" PRIu64 ",\"lost_packets\":%" PRIu64
             ",\"packets\":%" PRIu64 ",\"bytes\":%" PRIu64,
             tally->events, tally->discarded, tally->lost_packets, tally->packets, tally->bytes);
}

static void json_time(struct output *out, const char *key, bool known, int64_t ns) {
  out_format(out, ",\"%s\":%s", key, known ? "\"" : "null");
  if (known) {
    out_time(out, ns);
    out_char(out, '"');
  }
}

static void json_env(struct output *out, const char *key, const struct ctfread_value *value) {
  out_text(out, key);
  out_json_value(out, value ? value : &(struct ctfread_value){.kind = CTFREAD_NULL});
}

static void json_process(struct output *out, const struct trace_summary *process) {
  const struct ctfread_trace *trace = process->trace;
  json_string(out, "{\"path\":", ctfread_trace_path(trace));
  json_env(out, ",\"name\":", ctfread_trace_env(trace, "procname"));
  json_env(out, ",\"pid\":", ctfread_trace_env(trace, "vpid"));
  out_format(out, ",\"events\":%" PRIu64 ",\"format\":\"%s\",\"unfinished\":%s,\"env\":{",
             process->events, version_of(trace), trace_is_abandoned(trace) ? "true" : "false");
  for (const struct env_entry *entry = trace_env(trace); entry; entry = entry->next) {
    json_string(out, entry == trace_env(trace) ? "" : ",", entry->name);
    json_env(out, ":", &entry->value);
  }
  out_text(out, "}}");
}

static void write_json(struct output *out, const struct summary *summary) {
  out_char(out, '{');
  json_tally(out, &summary->total);
  json_time(out, "begin", summary->has_time, summary->first_ns);
  json_time(out, "end", summary->has_time, summary->last_ns);
  out_format(out, ",\"duration_ns\":%" PRIu64 ",\"faults\":%" PRIu64 ",\n\"processes\":[",
             duration_of(summary), summary->faults);
  for (size_t i = 0; i < summary->trace_count; i++) {
    out_text(out, i ? ",\n" : "");
    json_process(out, &summary->traces[i]);
  }
  out_text(out, "],\n\"streams\":[");
  for (size_t i = 0; i < summary->stream_count; i++) {
    json_string(out, i ? ",\n{\"file\":" : "{\"file\":", summary->streams[i].file);
    out_char(out, ',');
    json_tally(out, &summary->streams[i].tally);
    out_char(out, '}');
  }
  out_text(out, "],\n\"event_counts\":{");
  for (size_t i = 0; i < summary->name_count; i++) {
    json_string(out, i ? "," : "", summary->names[i].name);
    out_format(out, ":%" PRIu64, summary->names[i].events);
  }
  out_text(out, "}}\n");
}

static void text_heading(struct output *out, const char *title, size_t count) {
  out_colour(out, COLOUR_BOLD);
  out_format(out, "\n%12s  %s (%zu)\n", "events", title, count);
  out_colour(out, COLOUR_OFF);
}

static void text_row(struct output *out, uint64_t events, const char *name) {
  out_format(out, "%12" PRIu64 "  ", events);
  out_safe(out, name, strlen(name));
}

/* Ends the list, if row `index` of `count` is one too many. */
static bool is_cut_short(struct output *out, size_t index, size_t count, bool all) {
  bool cut = !all && index == MOST_ROWS && count > MOST_ROWS + 1;
  if (cut)
    out_format(out, "%12s  and %zu more; --all lists them\n", "", count - index);
  return cut;
}

static void text_env(struct output *out, const struct ctfread_trace *trace, const char *before,
                     const char *name) {
  const struct ctfread_value *value = ctfread_trace_env(trace, name);
  if (!value)
    return;
  out_text(out, before);
  if (value->kind == CTFREAD_STRING)
    out_safe(out, value->text, value->count);
  else
    out_text_value(out, value);
}

static void text_process(struct output *out, const struct trace_summary *process) {
  const struct ctfread_trace *trace = process->trace;
  text_row(out, process->events, ctfread_trace_path(trace));
  out_format(out, ": CTF %s", version_of(trace));
  text_env(out, trace, " by ", "tracer_name");
  text_env(out, trace, " on ", "hostname");
  text_env(out, trace, ", pid ", "vpid");
  text_env(out, trace, ", snapshot on ", "snapshot_cause");
  out_text(out, trace_is_abandoned(trace) ? ", unfinished" : "");
  text_env(out, trace, ": ", ctfread_trace_env(trace, "command") ? "command" : "procname");
  out_char(out, '\n');
}

static void text_losses(struct output *out, const struct tally *tally, const char *before) {
  out_colour(out, COLOUR_ALERT);
  if (tally->discarded)
    out_format(out, "%s%" PRIu64 " events discarded", before, tally->discarded);
  if (tally->lost_packets)
    out_format(out, "%s%" PRIu64 " packets lost", tally->discarded ? ", " : before,
               tally->lost_packets);
  out_colour(out, COLOUR_OFF);
  out_char(out, '\n');
}

static void text_totals(struct output *out, const struct summary *summary) {
  const struct tally *total = &summary->total;
  out_format(out, "Events   %" PRIu64 " in %" PRIu64 " packets, %" PRIu64 " bytes\n", total->events,
             total->packets, total->bytes);
  if (summary->has_time) {
    out_text(out, "From     ");
    out_local_time(out, summary->first_ns);
    out_text(out, "\nTo       ");
    out_local_time(out, summary->last_ns);
    out_format(out, " (%.6f s)\n", (double)duration_of(summary) / 1e9);
  }
  out_text(out, total->discarded || total->lost_packets ? "Losses   " : "Losses   none");
  text_losses(out, total, "");
  if (total->discarded && summary->trace_count && trace_is_ours(summary->traces[0].trace))
    out_text(out, "         To lose fewer, record with a larger --buffer, or a longer --wait.\n");
  if (summary->faults)
    out_format(out, "Faults   %" PRIu64 "; these figures are of what could be read\n",
               summary->faults);
}

static void write_text(struct output *out, const struct summary *summary, bool all) {
  text_totals(out, summary);
  text_heading(out, "processes", summary->trace_count);
  for (size_t i = 0; i < summary->trace_count && !is_cut_short(out, i, summary->trace_count, all);
       i++)
    text_process(out, &summary->traces[i]);
  text_heading(out, "streams", summary->stream_count);
  for (size_t i = 0; i < summary->stream_count && !is_cut_short(out, i, summary->stream_count, all);
       i++) {
    text_row(out, summary->streams[i].tally.events, summary->streams[i].file);
    text_losses(out, &summary->streams[i].tally, ": ");
  }
  text_heading(out, "names", summary->name_count);
  for (size_t i = 0; i < summary->name_count; i++) {
    text_row(out, summary->names[i].events, summary->names[i].name);
    out_char(out, '\n');
  }
}

static int run_info(int argc, char **argv) {
  struct source_flags typed = {0};
  const char *json = NULL, *all = NULL;
  const struct flag flags[] = {{"json", 0, NULL, "write one JSON object", &json, false},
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
      .min_operands = 1,
      .max_operands = 1};
  parse_flags(&usage, argc, argv);
  struct source source;
  source_open(&source, argv[0], &typed, CTFREAD_BY_STREAM | CTFREAD_WITH_PACKETS);
  struct summary summary;
  summarize(&source, &summary);
  struct output out;
  out_open(&out, NULL);
  if (json)
    write_json(&out, &summary);
  else
    write_text(&out, &summary, all);
  out_close(&out);
  summary_free(&summary);
  return source_close(&source);
}

const struct command command_info = {"info", "Sum up a trace: processes, events, time and losses",
                                     run_info};
