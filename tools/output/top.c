/* Deadlocks first, and then as many threads as there is room for; see top.h. */
#include "tools/output/top.h"

#include "tools/output/report.h"
#include "tools/output/words.h"

enum { NOTES_IN_WINDOW = 2 };

static size_t at_most(size_t count, size_t most) {
  return count < most ? count : most;
}

static void out_counted(struct output *out, size_t count, const char *one, const char *several) {
  out_count(out, count);
  out_format(out, " %s", count == 1 ? one : several);
}

/* Returns the lines that they take. In a window they leave half of it to the other threads. */
static size_t put_deadlocks(struct output *out, struct report *report, const struct table *table,
                            size_t columns, size_t lines) {
  enum { HEADING = 3 };
  size_t used = 0;
  for (size_t i = 0; i < table->count && (!i || used + HEADING < lines / 2); i++) {
    const struct table *threads = table->rows[i][DEADLOCK_THREADS].table;
    size_t rows =
        at_most(threads->count, lines / 2 > used + HEADING + 2 ? lines / 2 - used - HEADING : 2);
    out_char(out, '\n');
    out_colour(out, COLOUR_ALERT);
    out_text(out, "Deadlock");
    out_colour(out, COLOUR_OFF);
    out_text(out, " of ");
    out_counted(out, threads->count, "thread", "threads");
    out_format(out, " in process %llu\n", (unsigned long long)table->rows[i][DEADLOCK_PID].number);
    write_table(out, report, threads, rows, columns);
    used += HEADING + rows;
  }
  return used;
}

void write_top_text(struct output *out, struct top *top, size_t columns, size_t lines) {
  struct report report = {.analysis = &top->analysis, .processes = top->processes};
  if (!top->processes) {
    out_text(out, "No process is recording.\n");
    return;
  }
  out_counted(out, top->processes, "process, ", "processes, ");
  out_counted(out, top->threads->count, "thread, ", "threads, ");
  out_counted(out, top->deadlocks->count, "deadlock\n", "deadlocks\n");
  size_t notes = at_most(top->notes->count, lines == SIZE_MAX ? SIZE_MAX : NOTES_IN_WINDOW);
  size_t used = 4 + notes + put_deadlocks(out, &report, top->deadlocks, columns, lines);
  size_t rows = at_most(top->threads->count, lines - at_most(used, lines));
  out_char(out, '\n');
  out_colour(out, COLOUR_BOLD);
  out_text(out, "Threads");
  out_colour(out, COLOUR_OFF);
  if (rows < top->threads->count)
    out_format(out, " (top %zu)", rows);
  out_char(out, '\n');
  write_table(out, &report, top->threads, rows, columns);
  for (size_t i = 0; i < notes; i++) {
    out_text(out, "note: ");
    out_safe_text(out, top->notes->rows[i]->text);
    out_char(out, '\n');
  }
}

void write_top_json(struct output *out, const struct top *top) {
  struct json json = {.out = out};
  json_object(&json, NULL);
  json_table(&json, "deadlocks", top->deadlocks, "\n  ");
  json.gap = "\n";
  json_table(&json, "threads", top->threads, "\n  ");
  json.gap = "\n";
  json_table(&json, "notes", top->notes, "\n  ");
  json_end_line(&json);
}
