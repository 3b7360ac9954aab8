/* ctftrace check: decodes everything, and holds it to the specification. */
#include "tools/commands/command.h"
#include "tools/input/source.h"
#include "tools/util/amounts.h"
#include "tools/util/gaps.h"
#include "tools/util/output.h"

static int check_trace(const char *path, const struct source_flags *typed) {
  struct source source;
  source_open(&source, path, typed, CTFREAD_STRICT | CTFREAD_BY_STREAM | CTFREAD_WITH_PACKETS);
  uint64_t events = 0, packets = 0;
  for (const struct ctfread_item *item; (item = source_next(&source));) {
    if (item->kind == CTFREAD_EVENT)
      events += 1 + source_pass(&source, item);
    packets += item->kind == CTFREAD_PACKET;
  }
  size_t unfinished = traces_with(source.reader, CTFREAD_NO_END);
  int status = source_close(&source);
  struct output out;
  out_open(&out, NULL);
  out_safe_text(&out, path);
  if (source.damage)
    out_format(&out, ": %s", as_count(source.damage, "fault", "s").text);
  out_format(&out, "%s %s in %s",
             source.damage ? "; readable are"
             : unfinished  ? ": valid but unfinished,"
                           : ": ok,",
             as_count(events, "event", "s").text, as_count(packets, "packet", "s").text);
  if (source.discarded)
    out_format(&out, "; the tracer discarded %s", as_count(source.discarded, "event", "s").text);
  if (source.lost_packets)
    out_format(&out, "; the trace lacks %s", as_count(source.lost_packets, "packet", "s").text);
  if (unfinished)
    out_format(&out, "; the end of %s never came", as_count(unfinished, "trace", "s").text);
  out_char(&out, '\n');
  out_close(&out);
  return status;
}

static int run_check(int argc, char **argv) {
  struct source_flags typed = {0};
  const struct flag flags[] = {SOURCE_FLAG_KEY(typed), {0}};
  const struct usage usage = {
      .synopsis = "check [FLAGS] DIR",
      .description =
          "Decodes every event under DIR, verifies checksums, and refuses what the CTF\n"
          "specification forbids. Each fault is named with its file and its line or offset.\n"
          "Exits with 0 if all is valid, and with 1 if not.\n",
      .examples = "ctftrace check trace\n"
                  "ctftrace check --key-file secret.key trace\n",
      .flags = flags,
      .min_operands = 1,
      .max_operands = 1};
  parse_flags(&usage, argc, argv);
  return check_trace(argv[0], &typed);
}

const struct command command_check = {"check", "Check that a trace is whole and valid", run_check};
