/* Prints the events of a program or a process, sorted, each with its fields. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/elf/preloadable.h"
#include "common/format/function_calls.h"
#include "libctftrace/ctf/description.h"
#include "tools/control/control.h"
#include "tools/control/function_names.h"
#include "tools/control/scan.h"
#include "tools/control/tracees.h"
#include "tools/util/dict.h"
#include "tools/util/message.h"
#include "tools/util/output.h"

enum { WIDEST_COLUMN = 40 };

struct listing {
  const struct rules *rules; /* NULL takes every event. */
  struct dict lines;         /* Each key is a name, a space, and the fields. */
  size_t found, name_width;
  bool has_functions; /* libctftrace declares libc_func for every program. */
};

static bool is_picked(const struct rules *rules, const char *name, const char *description) {
  struct rule_choice choice = rules_choose(rules, name, description_kind(description));
  return (choice.otherwise || choice.conditional) &&
         !rules_level_rejects(rules, (int)description_level(description));
}

static void add_event(const char *description, void *context) {
  struct listing *listing = context;
  char name[DESCRIPTION_MAX_NAME], array[4 * 4096];
  description_name(description, name);
  if (!listing->has_functions && is_function_event(name))
    return;
  listing->found++;
  if (listing->rules && !is_picked(listing->rules, name, description))
    return;
  struct text line = text_in(array, sizeof array);
  text_format(&line, "%s ", name);
  description_signature(description, &line);
  description_remarks(description, &line);
  /* An event is found once for each source file that uses it. */
  dict_text(&listing->lines, array, line.length);
  if (strlen(name) > listing->name_width && strlen(name) <= WIDEST_COLUMN)
    listing->name_width = strlen(name);
}

static int by_text(const void *a, const void *b) {
  return strcmp(dict_key(*(void *const *)a), dict_key(*(void *const *)b));
}

static void print_line(struct output *out, const char *line, size_t name_width) {
  size_t length = strcspn(line, " ");
  const char *fields = line + length + 1;
  out_colour(out, COLOUR_NAME);
  out_safe(out, line, length);
  out_colour(out, COLOUR_OFF);
  if (*fields) {
    out_format(out, "%*s  ", length < name_width ? (int)(name_width - length) : 0, "");
    out_safe_text(out, fields);
  }
  out_char(out, '\n');
}

static void print_listing(struct listing *listing) {
  struct output out;
  out_open(&out, NULL);
  if (listing->lines.count)
    qsort(listing->lines.records, listing->lines.count, sizeof(void *), by_text);
  DICT_EACH(void, line, listing->lines)
    print_line(&out, dict_key(line), listing->name_width);
  dict_free(&listing->lines);
  out_close(&out);
}

/* A name that is no file here is looked up as a shell would. */
static const char *find_program(const char *name, char path[PATH_MAX]) {
  if (strchr(name, '/') || !access(name, F_OK))
    return name;
  for (const char *folders = NULL; next_in_path(&folders, name, path, PATH_MAX);)
    if (!access(path, X_OK))
      return path;
  return name;
}

static bool scan_operand(const char *operand, struct listing *listing) {
  char path[PATH_MAX];
  if (!*operand || operand[strspn(operand, "0123456789")]) {
    const char *program = find_program(operand, path);
    listing->has_functions = may_trace_functions(program, 0);
    return scan_program(program, add_event, listing);
  }
  long long pid = strtoll(operand, NULL, 10);
  if (pid > INT_MAX)
    die(EXIT_FAILED, "%s: no such process; for a file of this name, write ./%s", operand, operand);
  listing->has_functions = may_trace_functions(NULL, pid);
  bool complete = scan_process(pid, add_event, listing);
  /* Only a process that records knows of the events that it declared at run time. */
  struct tracees tracees;
  tracees_find(&tracees, pid);
  for (size_t i = 0; i < tracees.count; i++)
    registered_events(&tracees.buffers[i], add_event, listing);
  tracees_close(&tracees);
  return complete;
}

int list_events(const char *operand, const char *events) {
  static struct rules rules;
  struct rules_error error;
  if (events && !rules_parse(&rules, events, &error))
    die(EXIT_USAGE, "-e %s: column %u: %s", events, error.column, error.reason);

  struct listing listing = {.rules = events && *events ? &rules : NULL};
  bool complete = scan_operand(operand, &listing);
  if (!listing.found && complete)
    complain("%s declares no events; `ctftrace record` can still trace its calls of libc", operand);
  else if (!listing.lines.count && complete)
    complain("-e %s picks no event of %s; leave it out to see them all", events, operand);
  print_listing(&listing);
  return complete ? EXIT_GOOD : EXIT_FAILED;
}
