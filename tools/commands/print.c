/* ctftrace print: the events of all traces under a folder, in time order. */
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/rules/rules.h"
#include "tools/commands/command.h"
#include "tools/input/source.h"
#include "tools/output/printer.h"
#include "tools/symbols/symbols.h"
#include "tools/util/message.h"

/* A process that execs leaves a moment in which no trace is live, so one idle look is not enough.
 */
enum { FOLLOW_INTERVAL_MS = 100, IDLE_LOOKS_TO_END = 5 };

static void flush_output(void *printer) {
  out_flush(&((struct printer *)printer)->out);
}

static void print_items(struct source *source, struct printer *printer) {
  for (const struct ctfread_item *item; (item = source_next(source));) {
    if (item->kind == CTFREAD_DISCARDED || item->kind == CTFREAD_LOST_PACKETS)
      print_loss(printer, item);
    else
      print_event(printer, item);
  }
  out_flush(&printer->out);
}

/* False once nobody reads the output any more. */
static bool pause_between_looks(void) {
  return poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, FOLLOW_INTERVAL_MS) <= 0;
}

static void follow(struct source *source, struct printer *printer, const char *path) {
  if (!ctfread_trace_count(source->reader) && !source->damage)
    complain("%s: waiting for a trace to appear", path);
  for (int idle = 0; idle < IDLE_LOOKS_TO_END && pause_between_looks();) {
    bool is_hopeless = source->damage && !ctfread_class_count(source->reader);
    idle = source_refresh(source) && !is_hopeless ? 0 : idle + 1;
    print_items(source, printer);
  }
}

static void warn_at_the_end(const struct source *source, const struct printer *printer) {
  const char *binary, *why;
  bool has_names;
  for (size_t i = 0; (binary = symbols_unusable(printer->symbols, i, &why, &has_names)); i++)
    warning("%s %s, so %s", binary, why,
            has_names ? "lines or inlined functions are missing"
                      : "its functions have no names; --symbols DIR says where to look");
  if (source->discarded)
    warning("%" PRIu64 " events in all were discarded%s", source->discarded,
            is_own_trace(ctfread_trace_at(source->reader, 0))
                ? "; record with a larger --buffer, or a longer --wait"
                : "");
}

static int print_trace(const char *path, const struct source_flags *typed, struct printer *printer,
                       bool follows) {
  struct source source;
  source_open(&source, path, typed, CTFREAD_WITH_STATE | (follows ? CTFREAD_FOLLOW : 0));
  out_open(&printer->out, NULL);
  out_open_memory(&printer->scratch);
  out_open_memory(&printer->message);
  source.hide_progress =
      follows || lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0; /* A terminal or pager. */
  source.before_message = flush_output;
  source.argument = printer;
  if (printer->format != FORMAT_TEXT)
    printer->has_origin = ctfread_span(source.reader, &printer->origin_ns, NULL);
  int64_t end_ns;
  if (ctfread_span(source.reader, NULL, &end_ns))
    symbols_set_end(printer->symbols, end_ns);
  print_heading(printer);
  print_items(&source, printer);
  if (follows)
    follow(&source, printer, path);
  warn_at_the_end(&source, printer);
  free_layouts(printer);
  symbols_free(printer->symbols);
  out_close(&printer->scratch);
  out_close(&printer->message);
  out_close(&printer->out);
  return source_close(&source);
}

static int run_print(int argc, char **argv) {
  struct symbol_flags symbol_flags = {0};
  struct source_flags typed = {.symbols = &symbol_flags};
  const char *format = "text", *follows = NULL, *level = NULL;
  const struct flag flags[] = {
      SOURCE_FLAGS(typed),
      LEVEL_FLAG(level),
      {"format", 0, "FORMAT", "text (the default), jsonl or csv", &format, false},
      {"follow", 'f', NULL, "go on printing while the recording lasts", &follows, false},
      SYMBOL_FLAGS(symbol_flags),
      {0}};
  const struct usage usage = {
      .synopsis = "print [FLAGS] DIR",
      .description = "Prints the events of every CTF trace under DIR, in time order.\n"
                     "On a damaged trace it prints all that can be read, and exits with 1.\n",
      .examples = "ctftrace print trace | less\n"
                  "ctftrace print -e 'libc_mem:malloc[size > 4096]' --begin -10ms trace\n"
                  "ctftrace print --format jsonl trace | jq .fields\n"
                  "ctftrace print --follow trace\n",
      .flags = flags,
      .min_operands = 1,
      .max_operands = 1};
  parse_flags(&usage, argc, argv);
  char *rules = NULL;
  if (level &&
      asprintf(&rules, "%s," RULES_LEVEL "=%s", typed.events ?: "", parse_level(level)) < 0)
    must_have(NULL);
  typed.events = rules ?: typed.events;
  struct printer printer = {
      .format = parse_choice("--format", format, (const char *[]){"text", "jsonl", "csv", NULL}),
      .shows_gap_events = typed.events && strstr(typed.events, "ctftrace:"),
      .symbols = symbols_new(&symbol_flags, true)};
  int status = print_trace(argv[0], &typed, &printer, follows);
  free(rules);
  return status;
}

const struct command command_print = {"print", "Print the events of a trace, in time order",
                                      run_print};
