/* The least, mean, greatest and last value of each counter. */
#include "tools/analysis/handlers.h"

void on_counter(struct analysis *analysis, struct event *event) {
  (void)analysis;
  struct counter *counter = event->info->subject;
  const struct ctfread_value *field = value_of(event, F_value);
  long double value = field->kind == CTFREAD_FLOAT    ? (long double)field->f
                      : field->kind == CTFREAD_SIGNED ? (long double)field->i
                                                      : (long double)number(event, F_value);
  if (!event->counts)
    return;
  if (!counter->samples || value < counter->min)
    counter->min = value;
  if (!counter->samples || value > counter->max)
    counter->max = value;
  counter->samples++;
  counter->sum += value;
  counter->last = value;
}

const struct column counter_columns[] = {
    {"samples", "samples", CELL_COUNT, IN_TEXT},
    {"min", "min", CELL_REAL, IN_TEXT},
    {"mean", "mean", CELL_REAL, IN_TEXT},
    {"max", "max", CELL_REAL, IN_TEXT},
    {"last", "last", CELL_REAL, IN_TEXT},
    {"name", "name", CELL_TEXT, IN_TEXT},
    {0},
};

void fill_counters(struct analysis *analysis, struct table *table) {
  DICT_EACH(const struct counter, counter, analysis->counters) {
    if (counter->samples)
      ADD_ROW(table, number_cell(counter->samples), real_cell(counter->min),
              real_cell(counter->sum / counter->samples), real_cell(counter->max),
              real_cell(counter->last), text_cell(counter->name));
  }
}
