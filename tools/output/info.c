/* The output of `ctftrace info`. */
#include "tools/output/info.h"

#include <inttypes.h>

#include "common/format/environment.h"
#include "tools/input/source.h"
#include "tools/output/value.h"
#include "tools/util/json.h"

enum { MOST_ROWS = 20 };

static uint64_t duration_of(const struct summary *summary) {
  return summary->has_time ? (uint64_t)summary->last_ns - (uint64_t)summary->first_ns : 0;
}

static void put_counts(struct json *json, const struct counts *counts) {
  json_unsigned(json, "events", counts->events);
  json_unsigned(json, "discarded", counts->discarded);
  json_unsigned(json, "lost_packets", counts->lost_packets);
  json_unsigned(json, "packets", counts->packets);
  json_unsigned(json, "bytes", counts->bytes);
}

static void put_value(struct json *json, const char *key, const struct ctfread_value *value) {
  out_json_value(json_item(json, key), value ?: &(struct ctfread_value){.kind = CTFREAD_NULL});
}

static void put_process(struct json *json, const struct trace_summary *process) {
  const struct ctfread_trace *trace = process->trace;
  json_object(json, NULL);
  json_text(json, "path", ctfread_trace_path(trace));
  put_value(json, "name", ctfread_trace_env(trace, ENV_PROGRAM));
  put_value(json, "pid", ctfread_trace_env(trace, ENV_PID));
  json_unsigned(json, "events", process->events);
  json_text(json, "format", ctfread_trace_version(trace));
  json_bool(json, "unfinished", ctfread_trace_flags(trace) & CTFREAD_NO_END);
  json_object(json, "env");
  const char *name;
  for (const struct ctfread_value *at = NULL; (at = ctfread_trace_env_next(trace, at, &name));)
    put_value(json, name, at);
  json_end_object(json);
  json_end_object(json);
}

void write_info_json(struct output *out, const struct summary *summary) {
  struct json *json = &(struct json){.out = out};
  json_object(json, NULL);
  put_counts(json, &summary->total);
  summary->has_time ? json_time(json, "begin", summary->first_ns) : json_null(json, "begin");
  summary->has_time ? json_time(json, "end", summary->last_ns) : json_null(json, "end");
  json_unsigned(json, "duration_ns", duration_of(summary));
  json_unsigned(json, "waited_ns", summary->waited_ns);
  json_unsigned(json, "faults", summary->faults);
  json->gap = "\n";
  json_array(json, "processes");
  for (size_t i = 0; i < summary->trace_count; i++, json->gap = "\n")
    put_process(json, &summary->traces[i]);
  json_end_array(json);
  json->gap = "\n";
  json_array(json, "streams");
  for (size_t i = 0; i < summary->stream_count; i++, json->gap = "\n") {
    json_object(json, NULL);
    json_text(json, "file", summary->streams[i].file);
    put_counts(json, &summary->streams[i].counts);
    json_end_object(json);
  }
  json_end_array(json);
  json->gap = "\n";
  json_object(json, "event_counts");
  for (size_t i = 0; i < summary->name_count; i++)
    json_unsigned(json, summary->names[i].name, summary->names[i].events);
  json_end_object(json);
  json_end_line(json);
}

static void text_heading(struct output *out, const char *title, size_t count) {
  out_colour(out, COLOUR_BOLD);
  out_format(out, "\n%12s  %s (%zu)\n", "events", title, count);
  out_colour(out, COLOUR_OFF);
}

static void text_row(struct output *out, uint64_t events, const char *name) {
  out_format(out, "%12" PRIu64 "  ", events);
  out_safe_text(out, name);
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
  out_format(out, ": CTF %s", ctfread_trace_version(trace));
  text_env(out, trace, " by ", ENV_TRACER);
  text_env(out, trace, " on ", ENV_HOST);
  text_env(out, trace, ", pid ", ENV_PID);
  text_env(out, trace, ", snapshot on ", ENV_SNAPSHOT_CAUSE);
  out_text(out, ctfread_trace_flags(trace) & CTFREAD_NO_END ? ", unfinished" : "");
  text_env(out, trace, ": ", ctfread_trace_env(trace, ENV_COMMAND) ? ENV_COMMAND : ENV_PROGRAM);
  out_char(out, '\n');
}

static void text_losses(struct output *out, const struct counts *counts, const char *before) {
  out_colour(out, COLOUR_ALERT);
  if (counts->discarded)
    out_format(out, "%s%" PRIu64 " events discarded", before, counts->discarded);
  if (counts->lost_packets)
    out_format(out, "%s%" PRIu64 " packets lost", counts->discarded ? ", " : before,
               counts->lost_packets);
  out_colour(out, COLOUR_OFF);
  out_char(out, '\n');
}

static void text_totals(struct output *out, const struct summary *summary) {
  const struct counts *total = &summary->total;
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
  if (total->discarded && summary->trace_count && is_own_trace(summary->traces[0].trace))
    out_text(out, "         To lose fewer, record with a larger --buffer, or a longer --wait.\n");
  if (summary->waited_ns)
    out_format(out, "Waited   %.6f s for the drain, by all threads together\n",
               (double)summary->waited_ns / 1e9);
  if (summary->faults)
    out_format(out, "Faults   %" PRIu64 "; these figures are of what could be read\n",
               summary->faults);
}

void write_info_text(struct output *out, const struct summary *summary, bool all) {
  text_totals(out, summary);
  text_heading(out, "processes", summary->trace_count);
  for (size_t i = 0; i < summary->trace_count && !is_cut_short(out, i, summary->trace_count, all);
       i++)
    text_process(out, &summary->traces[i]);
  text_heading(out, "streams", summary->stream_count);
  for (size_t i = 0; i < summary->stream_count && !is_cut_short(out, i, summary->stream_count, all);
       i++) {
    text_row(out, summary->streams[i].counts.events, summary->streams[i].file);
    text_losses(out, &summary->streams[i].counts, ": ");
  }
  text_heading(out, "names", summary->name_count);
  for (size_t i = 0; i < summary->name_count; i++) {
    text_row(out, summary->names[i].events, summary->names[i].name);
    out_char(out, '\n');
  }
}
