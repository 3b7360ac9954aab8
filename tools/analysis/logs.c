/* Counts the events of each TRACE_LOG; see logs.h. */
#include "tools/analysis/logs.h"

#include <stdlib.h>

#include "common/format/classes.h"
#include "tools/util/log_line.h"

enum { LONGEST_SHOWN = 1000 };

/* Its texts are those of analysis_text(), so that it can be its own key. */
struct log_source {
  const char *name, *file, *format;
  int32_t level;
  uint32_t line;
};

struct log_sum {
  struct log_source source;
  const char *first;
  uint64_t count;
};

void log_sum_add(struct analysis *analysis, struct log_sum *sum, const struct ctfread_item *event) {
  if (sum->count++)
    return;
  char *message = log_message_copy(event, LONGEST_SHOWN);
  sum->first = analysis_text(analysis, "%s", message);
  free(message);
}

struct log_sum *log_sum_of(struct analysis *analysis, const struct ctfread_class *event_class,
                           const char *name) {
  const struct log_source source = {
      name, analysis_text(analysis, "%s", ctfread_class_file(event_class) ?: ""),
      analysis_text(analysis, "%s", ctfread_class_format(event_class)),
      ctfread_class_level(event_class), ctfread_class_line(event_class)};
  struct log_sum *sum = dict_get(&analysis->logs, &source, sizeof source, sizeof *sum, NULL);
  sum->source = source;
  return sum;
}

const struct column log_columns[] = {
    {"count", "count", CELL_COUNT, IN_TEXT},
    {"severity", "severity", CELL_COUNT, IN_JSON_ONLY},
    {"level", "level", CELL_TEXT, IN_TEXT},
    {"name", "name", CELL_TEXT, IN_PAGE},
    {"file", "file", CELL_TEXT, IN_TEXT},
    {"line", "line", CELL_ID, IN_TEXT},
    {"format", "format", CELL_TEXT, IN_JSON_ONLY},
    {"message", "first message", CELL_TEXT, IN_TEXT},
    {0},
};

/* The section is ranked by severity, so that a rare error is not cut off; then by count. */
void fill_logs(struct analysis *analysis, struct table *table) {
  DICT_EACH(const struct log_sum, sum, analysis->logs) {
    const struct log_source *source = &sum->source;
    const char *level = level_name(source->level);
    if (!sum->count)
      continue;
    ADD_ROW(table, number_cell(sum->count), number_cell(level ? LEVEL_DEBUG - source->level : 0),
            text_cell(level), text_cell(source->name), text_cell(source->file),
            id_cell(source->line), text_cell(source->format), text_cell(sum->first));
    table_tag(table, sum);
  }
  table_sort(table, column_named(table->columns, "count"));
}
