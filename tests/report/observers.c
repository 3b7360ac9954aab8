/* Uses the analysis with no command around it, for test_library.py. One reader feeds two analyses:
 * one of everything, with two observers, and one of the processes that argv[2] names. */
#include <inttypes.h>
#include <stdio.h>

#include "tools/analysis/analysis.h"
#include "tools/analysis/sections.h"

struct watcher {
  struct observer observer;
  const char *name;
  size_t member; /* The field that it keeps of a scope's first event. */
};

static void take_step(struct observer *observer, const struct step *step) {
  printf("%s %s %s\n", ((struct watcher *)observer)->name, step->name, step->kept ?: "-");
}

static char *keep(struct observer *observer, const struct ctfread_value *fields) {
  const struct ctfread_value *field = &fields->members[((struct watcher *)observer)->member];
  return strndup(field->text, field->count);
}

static void finish(struct observer *observer) {
  printf("%s finished\n", ((struct watcher *)observer)->name);
}

/* Each row as its last text, which names it, and the figure that ranks it. */
static void print_section(const char *label, const struct section *section,
                          const struct table *table) {
  size_t name = 0;
  for (size_t i = 0; i < table->width; i++)
    if (table->columns[i].type == CELL_TEXT && table->columns[i].shown == IN_TEXT)
      name = i;
  for (size_t row = 0; row < table->count; row++)
    printf("%s %s %s %" PRIu64 "\n", label, section->name, table->rows[row][name].text,
           table->rows[row][column_named(table->columns, section->rank_by)].number);
}

static void conclude(const char *label, struct analysis *analysis) {
  if (!analysis_finish(analysis))
    printf("%s has no process\n", label);
  struct report report;
  report_build(&report, analysis, 0, NULL);
  for (int id = 0; id < SECTIONS; id++)
    print_section(label, &sections[id], report.tables[id]);
  report_free(&report);
  analysis_free(analysis);
  symbols_free(analysis->symbols);
}

int main(int argc, char **argv) {
  struct ctfread_options options = {.size = sizeof options, .flags = ANALYSIS_READER_FLAGS};
  struct ctfread *reader = ctfread_open(argv[1], &options);
  struct analysis all, some;
  struct analysis_options wanted = {.begin_ns = INT64_MIN, .end_ns = INT64_MAX};
  analysis_start(&all, reader, symbols_new(&(struct symbol_flags){0}, false), &wanted);
  wanted.processes = argv[argc - 1];
  analysis_start(&some, reader, symbols_new(&(struct symbol_flags){0}, false), &wanted);
  struct watcher first = {{take_step, keep, .finish = finish}, "first", 0};
  struct watcher second = {{take_step, .keep = keep}, "second", 1};
  analysis_observe(&all, &first.observer);
  analysis_observe(&all, &second.observer);
  ctfread_survey(reader);
  for (const struct ctfread_item *item; (item = ctfread_next(reader));) {
    analysis_survey(&all, item);
    analysis_survey(&some, item);
  }
  analysis_end_survey(&all);
  analysis_end_survey(&some);
  ctfread_seek(reader, INT64_MIN, INT64_MAX);
  for (const struct ctfread_item *item; (item = ctfread_next(reader));) {
    analysis_take(&all, item);
    analysis_take(&some, item);
  }
  conclude("some", &some);
  conclude("all", &all);
  ctfread_close(reader);
  return 0;
}
