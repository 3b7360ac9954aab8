/* The report for a terminal: aligned tables that fill one screen. */
#include <stdlib.h>
#include <sys/ioctl.h>

#include "common/base/text.h"
#include "tools/analysis/blocked.h"
#include "tools/analysis/slowest.h"
#include "tools/output/report.h"
#include "tools/output/words.h"
#include "tools/util/message.h"

enum { SCREEN_LINES = 48, NOTE_LINES = 4, ROWS_LEAST = 3, ROWS_MOST = 10, ROWS_IF_CHOSEN = 20 };
enum { INNER_WIDTH_MAX = 40, LAST_WIDTH_LEAST = 12, TITLE_WIDTH = 60, NARROW_WINDOW = 120 };

struct writer {
  struct output *out;
  struct report *report;
  struct output scratch;
  size_t columns, lines; /* Of the terminal. Elsewhere no line is cut. */
  bool is_tight;         /* As write_table() has it. */
};

/* How many bytes the first `width` characters take. */
static size_t bytes_of(const char *text, size_t length, size_t width) {
  size_t i = 0;
  while (i < length && ((text[i] & 0xc0) == 0x80 || width--))
    i++;
  return i;
}

/* Writes the scratch text. If it is too wide, a path loses its middle and any other its end. */
static void put_scratch(struct writer *writer, size_t room) {
  const char *text = writer->scratch.buffer;
  size_t length = writer->scratch.at - text, width = text_width(text, length);
  if (width <= room) {
    out_bytes(writer->out, text, length);
    return;
  }
  size_t tail = *text == '/' && !memchr(text, ' ', length) ? room * 2 / 3 : 0;
  size_t from = bytes_of(text, length, width - tail);
  out_bytes(writer->out, text, bytes_of(text, length, room - tail - 3));
  out_text(writer->out, "...");
  out_bytes(writer->out, text + from, length - from);
}

static bool is_call_column(const struct column *column) {
  return column->key == blocked_columns[BLOCKED_CALL].key;
}

/* Cut at their ends, the calls of libpthread would all look the same. */
static const char THREAD_PREFIX[] = "pthread_";

static bool is_squeezed_call(const struct writer *writer, const struct column *column,
                             const struct cell *cell) {
  return writer->is_tight && writer->columns < NARROW_WINDOW && is_call_column(column) &&
         starts_with(cell->text, THREAD_PREFIX);
}

/* Makes the scratch text from a cell, or with no row from the title; returns its width. */
static size_t draft(struct writer *writer, const struct table *table, const struct cell *row,
                    size_t column) {
  struct output *scratch = &writer->scratch;
  out_clear(scratch);
  if (row && writer->is_tight && !row[column].present)
    out_char(scratch, '-');
  else if (row && is_squeezed_call(writer, &table->columns[column], &row[column]))
    out_safe_text(scratch, row[column].text + strlen(THREAD_PREFIX));
  else if (row)
    out_cell(scratch, writer->report->analysis, &table->columns[column], &row[column]);
  else
    out_text(scratch, table->columns[column].title);
  return text_width(scratch->buffer, out_length(scratch));
}

static bool has_value(const struct table *table, size_t rows, size_t column) {
  while (rows && !table->rows[rows - 1][column].present)
    rows--;
  return rows;
}

/* The width of each column, 0 for those that are not shown; to be freed. */
static size_t *measure(struct writer *writer, const struct table *table, size_t rows,
                       size_t *last) {
  size_t *widths = must_have(calloc(table->width, sizeof *widths));
  enum shown least = writer->report->processes > 1 ? IN_TEXT_IF_SEVERAL : IN_TEXT_IF_KNOWN;
  for (size_t column = 0; column < table->width; column++) {
    enum shown shown = table->columns[column].shown;
    if (shown < least || (shown == IN_TEXT_IF_WIDE && writer->columns < NARROW_WINDOW) ||
        (shown == IN_TEXT_IF_KNOWN && !has_value(table, rows, column)))
      continue;
    *last = column;
    for (size_t i = 0; i <= rows; i++) {
      size_t width = draft(writer, table, i < rows ? table->rows[i] : NULL, column);
      if (width > widths[column])
        widths[column] = width;
    }
    if (writer->columns != SIZE_MAX && widths[column] > INNER_WIDTH_MAX)
      widths[column] = INNER_WIDTH_MAX;
  }
  return widths;
}

/* Takes from the widest text until the row fits. The call and its line may be half as wide again.
 */
static void tighten(const struct writer *writer, const struct table *table, size_t rows,
                    size_t *widths, size_t last) {
  enum { LEAST = 6 };
  size_t total = 0;
  for (size_t column = 0; column <= last; column++) {
    bool is_empty = column < last;
    for (size_t i = 0; i < rows; i++)
      is_empty &= !table->rows[i][column].present;
    widths[column] = is_empty ? 0 : widths[column];
    total += widths[column] ? widths[column] + 2 : 0;
  }
  for (; total > writer->columns; total--) {
    size_t widest = 0, most = 0;
    for (size_t column = 0; column <= last; column++) {
      bool matters = column == last || is_call_column(&table->columns[column]);
      size_t weight = widths[column] * (matters ? 2 : 3);
      bool may_shrink = table->columns[column].type >= CELL_TEXT &&
                        widths[column] > (column == last ? LAST_WIDTH_LEAST : LEAST);
      if (may_shrink && weight > most) {
        most = weight;
        widest = column;
      }
    }
    if (!most)
      break;
    widths[widest]--;
  }
}

static void put_row(struct writer *writer, const struct table *table, const struct cell *row,
                    const size_t *widths, size_t last) {
  size_t used = 2;
  for (size_t column = 0; column < last; column++) {
    if (!widths[column])
      continue;
    size_t width = draft(writer, table, row, column);
    int gap = width < widths[column] ? (int)(widths[column] - width) : 0;
    bool is_number = table->columns[column].type < CELL_TEXT;
    out_format(writer->out, "  %*s", is_number ? gap : 0, "");
    put_scratch(writer, widths[column]);
    out_format(writer->out, "%*s", is_number ? 0 : gap, "");
    used += widths[column] + 2;
  }
  draft(writer, table, row, last);
  out_text(writer->out, "  ");
  put_scratch(writer, writer->columns > used + LAST_WIDTH_LEAST ? writer->columns - used
                                                                : LAST_WIDTH_LEAST);
}

static void out_size_unless(struct output *out, bool is_unknown, uint64_t size) {
  if (is_unknown)
    out_text(out, "unknown");
  else
    out_size(out, size);
}

static void out_heap_totals(struct output *out, const struct report *report) {
  out_count(out, report->heap.allocations);
  out_text(out, report->heap.allocations == 1 ? " allocation of " : " allocations of ");
  out_size(out, report->heap.bytes);
  out_text(out, ", peak ");
  out_size_unless(out, report->analysis->covered.lacks_peak, report->analysis->memory.peak_bytes);
  out_text(out, ", leaked ");
  out_size_unless(out, leak_sum_is_unknown(report->analysis), report->heap.leaked_bytes);
}

static void out_trace_totals(struct output *out, const struct report *report) {
  const struct analysis *analysis = report->analysis;
  out_count(out, report->processes);
  out_text(out, report->processes == 1 ? " process, " : " processes, ");
  out_duration(out, analysis->end_ns - analysis->begin_ns);
  out_text(out, ", ");
  out_count(out, analysis->events);
  out_text(out, analysis->events == 1 ? " event" : " events");
}

static void put_heading(struct writer *writer, enum section_id id, size_t rows) {
  struct output *out = writer->out;
  const struct table *table = writer->report->tables[id];
  out_char(out, '\n');
  out_colour(out, COLOUR_BOLD);
  out_text(out, sections[id].title);
  out_colour(out, COLOUR_OFF);
  if ((id == SECTION_MEMORY || id == SECTION_LEAKS) && writer->report->analysis->memory.unseen_in) {
    out_text(out, table->total ? ": only a part is known" : ": not known");
  } else if (id == SECTION_CPU && !writer->report->analysis->has_sampling) {
    out_text(out, ": not sampled; record with --cpu");
  } else if (!table->total && id >= SECTION_FILES && id <= SECTION_IDLE &&
             !records_libc_calls(writer->report->analysis)) {
    out_text(out, ": not recorded");
  } else if (!table->total) {
    out_text(out, ": none");
  } else if (id == SECTION_CPU) {
    out_text(out, ": ");
    out_duration(out, writer->report->analysis->sampled.cpu_ns);
    out_text(out, " sampled");
  } else if (id == SECTION_MEMORY) {
    out_text(out, writer->report->analysis->memory.distance ? ", estimated: " : ": ");
    out_heap_totals(out, writer->report);
  }
  if (rows < table->total) {
    out_format(out, " (top %zu of ", rows);
    out_count(out, table->total);
    out_char(out, ')');
  }
  out_char(out, '\n');
}

/* The largest parts of a run, each on a line under its row. */
static void put_parts(struct writer *writer, const struct table *parts) {
  enum { PARTS_SHOWN = 6, INDENT = 8 };
  struct output *scratch = &writer->scratch;
  for (size_t i = 0; parts && i < parts->count && i < PARTS_SHOWN; i++) {
    const struct cell *part = parts->rows[i];
    out_clear(scratch);
    out_duration(scratch, part[PART_TIME].number);
    int width = (int)out_length(scratch);
    out_char(scratch, ' ');
    out_part(scratch, part, false);
    if (part[PART_COUNT].number > 1 && part[PART_MAX].present) {
      out_text(scratch, " (");
      out_count(scratch, part[PART_COUNT].number);
      out_text(scratch, " times)");
    }
    int indent = 2 * INDENT - (width < INDENT ? width : INDENT);
    out_format(writer->out, "%*s", indent, "");
    put_scratch(writer, writer->columns > 2 * INDENT + LAST_WIDTH_LEAST ? writer->columns - indent
                                                                        : LAST_WIDTH_LEAST);
    out_char(writer->out, '\n');
  }
}

static void put_rows(struct writer *writer, const struct table *table, size_t rows) {
  size_t last = 0, *widths = measure(writer, table, rows, &last);
  if (writer->is_tight)
    tighten(writer, table, rows, widths, last);
  out_colour(writer->out, COLOUR_DIM);
  put_row(writer, table, NULL, widths, last);
  out_colour(writer->out, COLOUR_OFF);
  out_char(writer->out, '\n');
  for (size_t i = 0; i < rows; i++) {
    put_row(writer, table, table->rows[i], widths, last);
    out_char(writer->out, '\n');
    if (table->columns == slowest_columns && writer->report->chosen)
      put_parts(writer, table->rows[i][last].table);
  }
  free(widths);
}

void write_table(struct output *out, struct report *report, const struct table *table, size_t rows,
                 size_t columns) {
  struct writer writer = {out, report, .columns = columns, .is_tight = true};
  out_open_memory(&writer.scratch);
  put_rows(&writer, table, rows);
  out_close(&writer.scratch);
}

/* A deadlock is shown whole, as the table of its threads. */
static void put_section(struct writer *writer, enum section_id id, size_t rows) {
  const struct table *table = writer->report->tables[id];
  rows = rows < table->count ? rows : table->count;
  put_heading(writer, id, rows);
  if (rows && id != SECTION_DEADLOCKS)
    put_rows(writer, table, rows);
  for (size_t i = 0; id == SECTION_DEADLOCKS && i < rows; i++) {
    const struct table *threads = table->rows[i][DEADLOCK_THREADS].table;
    put_rows(writer, threads, threads->count);
  }
}

static bool is_shown(const struct report *report, enum section_id id) {
  const struct table *table = report->tables[id];
  if (!table || report->chosen)
    return table;
  if (id == SECTION_EVENTS)
    return table->count && !report->analysis->libc_events;
  if (id == SECTION_THREADS)
    return table->count && report->analysis->has_sampling;
  /* With no stacks, the one row would repeat the memory section. */
  if (id == SECTION_LEAKS && !report->analysis->memory.has_stacks)
    return false;
  return table->count;
}

static size_t rows_that_fit(const struct writer *writer) {
  size_t rows = ROWS_MOST;
  for (; rows > ROWS_LEAST; rows--) {
    size_t lines = 3 + NOTE_LINES;
    for (int id = 0; id < SECTIONS; id++)
      if (is_shown(writer->report, id)) {
        size_t count = writer->report->tables[id]->count;
        lines += 3 + (count < rows ? count : rows);
      }
    if (lines <= writer->lines)
      break;
  }
  return rows;
}

/* The date is said once, unless it changes. */
static void out_moment(struct writer *writer, int64_t time_ns, char day[static 11]) {
  enum { DAY = 10, TO_MILLISECONDS = 23 };
  struct output *scratch = &writer->scratch;
  out_clear(scratch);
  out_local_time(scratch, time_ns);
  size_t from = memcmp(day, scratch->buffer, DAY) ? 0 : DAY + 1;
  memcpy(day, scratch->buffer, DAY);
  out_bytes(writer->out, scratch->buffer + from, TO_MILLISECONDS - from);
}

static void put_coverage(struct writer *writer) {
  const struct analysis *analysis = writer->report->analysis;
  const struct covered *covered = &analysis->covered;
  struct output *out = writer->out;
  char day[11] = "";
  out_colour(out, COLOUR_DIM);
  out_moment(writer, analysis->begin_ns, day);
  out_text(out, " to ");
  out_moment(writer, analysis->end_ns, day);
  if (covered->whole_since_ns > analysis->end_ns) {
    out_text(out, ", with gaps");
  } else if (covered->whole_since_ns > analysis->begin_ns) {
    out_text(out, ", whole since ");
    out_moment(writer, covered->whole_since_ns, day);
  }
  out_colour(out, COLOUR_OFF);
  out_char(out, '\n');
  if (!covered->snapshots)
    return;
  if (covered->snapshots > 1)
    out_format(out, "%zu snapshots, the last on ", covered->snapshots);
  else
    out_text(out, "Snapshot on ");
  out_safe_text(out, covered->snapshot_cause);
  out_char(out, '\n');
}

static void put_title(struct writer *writer) {
  out_safe_text(&writer->scratch, writer->report->title);
  out_colour(writer->out, COLOUR_BOLD);
  put_scratch(writer, TITLE_WIDTH);
  out_colour(writer->out, COLOUR_OFF);
  out_text(writer->out, ": ");
  out_trace_totals(writer->out, writer->report);
  out_char(writer->out, '\n');
}

static void put_crashes(struct output *out, struct analysis *analysis) {
  for (size_t i = 0, shown = 0; i < analysis->processes.count && shown < ROWS_LEAST; i++) {
    const struct process *process = analysis->processes.records[i];
    if (!process_counts(analysis, process))
      continue;
    struct table *scopes = crash_scopes(analysis, process);
    bool has_scopes = scopes && scopes->count;
    if (process->crashed_in || has_scopes) {
      out_colour(out, COLOUR_ALERT);
      out_format(out, "Process %lld crashed", (long long)process->pid);
      out_colour(out, COLOUR_OFF);
      shown++;
    }
    if (process->crashed_in) {
      out_text(out, " in ");
      out_stack(out, analysis, process->crashed_in);
      out_text(out, has_scopes ? "\n " : "\n");
    }
    if (has_scopes) {
      out_text(out, " with open scopes: ");
      out_open_scopes(out, scopes);
      out_char(out, '\n');
    }
    table_free(scopes);
  }
}

static void put_notes(struct output *out, struct report *report) {
  report_gather_notes(report);
  if (report->note_count)
    out_char(out, '\n');
  for (size_t i = 0; i < report->note_count; i++) {
    const struct note *note = &report->notes[i];
    out_colour(out, note->kind == NOTE_INEXACT ? COLOUR_ALERT : COLOUR_DIM);
    out_text(out, note->kind == NOTE_INEXACT ? "inexact: " : "note: ");
    out_colour(out, COLOUR_OFF);
    out_safe_text(out, note->text);
    out_char(out, '\n');
  }
}

void write_text(struct output *out, struct report *report, size_t rows) {
  struct writer writer = {out, report, .columns = SIZE_MAX, .lines = SCREEN_LINES};
  struct winsize window;
  if (!ioctl(out->fd, TIOCGWINSZ, &window) && window.ws_col) {
    writer.columns = window.ws_col;
    writer.lines = window.ws_row;
  }
  out_open_memory(&writer.scratch);
  if (!rows)
    rows = report->chosen ? ROWS_IF_CHOSEN : rows_that_fit(&writer);
  put_title(&writer);
  put_coverage(&writer);
  put_crashes(out, report->analysis);
  /* Calls in progress come first if they show trouble, and else last. */
  bool is_calm = !blocked_shows_trouble(report->analysis);
  for (int id = 0; id < SECTIONS; id++)
    if (is_shown(report, id) && !(is_calm && id == SECTION_BLOCKED))
      put_section(&writer, id, rows);
  if (is_calm && is_shown(report, SECTION_BLOCKED))
    put_section(&writer, SECTION_BLOCKED, rows);
  put_notes(out, report);
  out_close(&writer.scratch);
}
