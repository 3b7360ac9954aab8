/* ctftrace print: the events of all traces under a folder, in time order. */
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/rules/rules.h"
#include "tools/commands/command.h"
#include "tools/input/filter.h"
#include "tools/input/source.h"
#include "tools/output/printer.h"
#include "tools/pass/pass.h"
#include "tools/symbols/symbols.h"
#include "tools/util/message.h"

/* A process that execs leaves a moment in which no trace is live, so one idle look is not enough.
 */
enum { FOLLOW_INTERVAL_MS = 100, IDLE_LOOKS_TO_END = 5 };

static void flush_output(void *printer) {
  out_flush(&((struct printer *)printer)->out);
}

static inline void print_item(struct printer *printer, const struct ctfread_item *item) {
  if (item->kind == CTFREAD_EVENT || item->kind == CTFREAD_STATE)
    print_event(printer, item);
  else if (item->kind == CTFREAD_DISCARDED || item->kind == CTFREAD_LOST_PACKETS)
    print_loss(printer, item);
}

static bool shows_descriptors(const struct source *source) {
  for (size_t i = 0; i < ctfread_class_count(source->reader); i++) {
    const struct ctfread_class *event_class = ctfread_class_at(source->reader, i);
    if (class_has_descriptors(event_class) &&
        (!source->filter || filter_may_accept(source->filter, event_class)))
      return true;
  }
  return false;
}

/* What happened before --begin says which file a descriptor is. Only the faults that were found in
 * opening the traces, which come first, are reported from there. */
static struct descriptor_names *start_naming(struct source *source, bool follows) {
  struct descriptor_names *names = descriptor_names_new(source->reader, follows);
  if (!follows)
    pass_survey(descriptor_names_analysis(names), source->reader);
  source->gives_damage = true;
  if (source->begin_ns != INT64_MIN) {
    bool is_opening = true;
    ctfread_seek(source->reader, INT64_MIN, source->begin_ns - 1);
    for (const struct ctfread_item *item; (item = ctfread_next(source->reader));) {
      is_opening &= item->kind == CTFREAD_DAMAGE || item->kind == CTFREAD_WARNING;
      descriptor_names_take(names, is_opening ? source_sort_out(source, item) : item);
    }
  }
  ctfread_seek(source->reader, source->begin_ns, source->end_ns);
  return names;
}

/* The events that the rules reject still open and close descriptors. */
static void print_named_items(struct source *source, struct printer *printer,
                              struct descriptor_names *names) {
  struct filter *filter = source->filter;
  source->filter = NULL;
  for (const struct ctfread_item *item; (item = source_next(source));) {
    printer->files = descriptor_names_take(names, item);
    if (!filter || item->kind != CTFREAD_EVENT || filter_accepts(filter, item) ||
        source_keeps_as_state(source, item))
      print_item(printer, item);
  }
  source->filter = filter;
}

/* `names` may be NULL. */
static void print_items(struct source *source, struct printer *printer,
                        struct descriptor_names *names) {
  if (names)
    print_named_items(source, printer, names);
  else
    for (const struct ctfread_item *item; (item = source_next(source));)
      print_item(printer, item);
  out_flush(&printer->out);
}

/* False once nobody reads the output any more. */
static bool pause_between_looks(void) {
  return poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, FOLLOW_INTERVAL_MS) <= 0;
}

static void follow(struct source *source, struct printer *printer, struct descriptor_names *names,
                   const char *path) {
  if (!ctfread_trace_count(source->reader) && !source->damage)
    complain("%s: waiting for a trace to appear", path);
  for (int idle = 0; idle < IDLE_LOOKS_TO_END && pause_between_looks();) {
    bool is_hopeless = source->damage && !ctfread_class_count(source->reader);
    idle = source_refresh(source) && !is_hopeless ? 0 : idle + 1;
    print_items(source, printer, names);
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
  source_open(&source, path, typed,
              CTFREAD_WITH_STATE | DESCRIPTOR_READER_FLAGS | (follows ? CTFREAD_FOLLOW : 0));
  out_open(&printer->out, NULL);
  printer_open(printer);
  source.hide_progress =
      follows || lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0; /* A terminal or pager. */
  source.before_message = flush_output;
  source.argument = printer;
  if (printer->format != FORMAT_TEXT)
    printer->has_origin = ctfread_span(source.reader, &printer->origin_ns, NULL);
  int64_t end_ns;
  if (ctfread_span(source.reader, NULL, &end_ns))
    symbols_set_end(printer->symbols, end_ns);
  printer->machines = &source.machines;
  struct descriptor_names *names =
      follows || shows_descriptors(&source) ? start_naming(&source, follows) : NULL;
  print_heading(printer);
  print_items(&source, printer, names);
  if (follows)
    follow(&source, printer, names, path);
  warn_at_the_end(&source, printer);
  descriptor_names_free(names);
  printer_close(printer);
  return source_close(&source);
}

static int run_print(int argc, char **argv) {
  struct symbol_flags symbol_flags = {0};
  struct source_flags typed = {.symbols = &symbol_flags, .needs_machines = true};
  const char *format = "text", *follows = NULL, *level = NULL;
  const struct flag flags[] = {
      SOURCE_FLAGS(typed),
      LEVEL_FLAG(level),
      {"format", 0, "FORMAT", "text (default), jsonl or csv", &format, false},
      {"follow", 'f', NULL, "go on printing while the recording lasts", &follows, false},
      SYMBOL_FLAGS(symbol_flags),
      {0}};
  const struct usage usage = {
      .synopsis = "print [FLAGS] DIR",
      .description = "Prints the events of every CTF trace under DIR, in time order.\n"
                     "On a damaged trace it prints all that can be read, and exits with 1.\n",
      .examples = "ctftrace print trace | less\n"
                  "ctftrace print -e 'libc_mem:malloc[size > 4096]' --begin -10ms trace\n"
                  "ctftrace print -e 'libc_io:*[error == ENOENT]' trace\n"
                  "ctftrace print --format jsonl trace | jq .fields\n"
                  "ctftrace print --follow trace\n",
      .flags = flags,
      .groups = SOURCE_GROUPS,
      .min_operands = 1,
      .max_operands = 1};
  parse_flags(&usage, argc, argv);
  char *rules =
      level ? formatted("%s," RULES_LEVEL "=%s", typed.events ?: "", parse_level(level)) : NULL;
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
