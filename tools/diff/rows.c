/* Takes pids, addresses, lines and passing ports out of each row's name, and sums equal names. */
#include "tools/diff/rows.h"

#include <stdlib.h>

#include "common/base/text.h"

#define DIGITS "0123456789"
enum { FIRST_EPHEMERAL_PORT = 32768 };

struct joiner {
  struct rows *rows;
  bool has_all_stacks;
  int side;
  struct analysis *analysis;
  const struct table *table;
};

static const char *shared(struct rows *rows, const char *text) {
  return text ? dict_string(&rows->texts, text) : NULL;
}

static struct row *row_of(struct rows *rows, struct row named) {
  named.program = shared(rows, named.program);
  named.kind = shared(rows, named.kind);
  named.name = shared(rows, named.name);
  const uintptr_t key[] = {named.section, named.role, (uintptr_t)named.program,
                           (uintptr_t)named.kind, (uintptr_t)named.name};
  bool fresh;
  struct row *row = dict_get(&rows->all, key, sizeof key, sizeof *row, &fresh);
  if (fresh)
    *row = named;
  return row;
}

static const struct cell *cell_of(const struct table *table, const struct cell *cells,
                                  const char *key) {
  for (const struct column *column = table->columns; strcmp(column->key, key) != 0; column++)
    cells++;
  return cells;
}

const char *lasting_function_name(struct analysis *analysis, const char *label) {
  const char *offset = strstr(label, "+0x");
  if (offset)
    return analysis_text(analysis, "(unnamed in %.*s)", (int)(offset - label), label);
  return starts_with(label, "0x") ? "(unnamed)" : label;
}

static const char *without_id(struct analysis *analysis, const char *path, const char *before,
                              const char *word) {
  if (!starts_with(path, before))
    return path;
  const char *id = path + strlen(before), *after = id + strspn(id, DIGITS);
  bool is_id = after > id && (!*after || *after == '/');
  return is_id ? analysis_text(analysis, "%s%s%s", before, word, after) : path;
}

static const char *file_name(struct analysis *analysis, const char *path) {
  path = without_id(analysis, path, "/proc/", "PID");
  path = without_id(analysis, path, "/proc/PID/task/", "TID");
  path = without_id(analysis, path, "/proc/self/task/", "TID");
  const char *colon = strchr(DIGITS "[", *path) ? strrchr(path, ':') : NULL;
  char *after;
  if (colon && strtoul(colon + 1, &after, 10) >= FIRST_EPHEMERAL_PORT)
    return analysis_text(analysis, "%.*s:*%s", (int)(colon - path), path, after);
  return path;
}

static const char *lasting_lock_name(const struct joiner *joiner, const char *name,
                                     const struct stack *allocated_by) {
  struct analysis *analysis = joiner->analysis;
  if (!starts_with(name, "0x"))
    return name;
  if (!allocated_by || !joiner->has_all_stacks)
    return "(unnamed)";
  size_t place;
  const char *site = frame_label(analysis, stack_site(analysis, allocated_by, &place));
  return analysis_text(analysis, "(allocated in %s)", lasting_function_name(analysis, site));
}

/* The name is NULL for a row that only adds to the section's sum. */
static struct row name_row(const struct joiner *joiner, enum section_id section,
                           const struct cell *cells) {
#define CELL(key) cell_of(joiner->table, cells, key)
  struct row row = {.section = section, .needs_symbols = section != SECTION_FILES};
  if (section == SECTION_FILES) {
    row.name = file_name(joiner->analysis, CELL("path")->text);
  } else if (section == SECTION_LOCKS) {
    row.kind = CELL("kind")->text;
    row.name = lasting_lock_name(joiner, CELL("name")->text, CELL("allocated_by")->stack);
  } else if (section == SECTION_SCOPES) {
    row.kind = CELL("kind")->text;
    row.needs_symbols = !strcmp(row.kind, category_names[CATEGORY_FUNCTION]);
    row.name = CELL("name")->text;
    row.name = row.needs_symbols ? lasting_function_name(joiner->analysis, row.name) : row.name;
  } else if (CELL("program")->present) {
    row.program = joiner->rows->by_program ? CELL("program")->text : NULL;
    row.name = lasting_function_name(joiner->analysis, CELL("function")->text);
  }
  return row;
}

static void add_cells(struct row *row, int side, const struct cell *cells, const int *columns) {
  /* Percentiles do not add up, and neither do the totals of functions that may call each other. */
  bool is_merged = row->is_in[side];
  row->is_in[side] = true;
  for (int id = 0; id < FIGURES; id++) {
    if (figures[id].section != row->section)
      continue;
    const struct cell *cell = &cells[columns[id]];
    uint64_t *value = &row->values[side][id];
    if (!cell->present || (is_merged && figures[id].least_runs))
      row->unknown[side] |= 1u << id;
    else if (id == CPU_TOTAL)
      *value = cell->number > *value ? cell->number : *value;
    else
      *value += cell->number;
  }
}

static void add_table(struct joiner *joiner, enum section_id section) {
  int columns[FIGURES];
  for (int id = 0; id < FIGURES; id++)
    columns[id] = figure_column_index(id);
  struct row *sum =
      row_of(joiner->rows, (struct row){.section = section, .name = "(all)", .role = ROW_SUM});
  sum->is_in[joiner->side] = true;
  for (size_t i = 0; i < joiner->table->count; i++) {
    const struct cell *cells = joiner->table->rows[i];
    struct row named = name_row(joiner, section, cells);
    add_cells(sum, joiner->side, cells, columns);
    if (!named.name)
      continue;
    struct row *row = row_of(joiner->rows, named);
    add_cells(row, joiner->side, cells, columns);
    const struct scope *scope = section == SECTION_SCOPES ? row_tag(joiner->table, i) : NULL;
    if (scope && !scope->durations.count) /* No run has ended. */
      row->unknown[joiner->side] = ~0u;
    else if (scope)
      row->has_hung[joiner->side] |= scope->longest_unfinished_ns / 2 > scope->durations.max;
  }
}

static void sum_unmatched_files(struct rows *rows) {
  struct row sum = {
      .section = SECTION_FILES, .name = "(files of one side only)", .role = ROW_UNMATCHED_FILES};
  DICT_EACH(const struct row, row, rows->all) {
    if (row->section != SECTION_FILES || row->is_in[OLD] == row->is_in[NEW])
      continue;
    int side = row->is_in[NEW];
    sum.is_in[side] = true;
    for (int id = 0; id < FIGURES; id++)
      sum.values[side][id] += row->values[side][id];
  }
  rows->has_unmatched_files = sum.is_in[OLD] && sum.is_in[NEW];
  if (rows->has_unmatched_files)
    row_of(rows, sum);
}

static bool has_several_programs(const struct analysis *analysis) {
  const char *first = NULL;
  DICT_EACH(const struct process, process, analysis->processes) {
    if (!process_counts(analysis, process))
      continue;
    first = first ?: process->name;
    if (strcmp(first, process->name) != 0)
      return true;
  }
  return false;
}

void rows_join(struct rows *rows, struct side sides[SIDES]) {
  struct joiner joiner = {rows, .has_all_stacks = true};
  for (int side = 0; side < SIDES; side++) {
    const struct analysis *analysis = sides[side].analysis;
    rows->by_program |= has_several_programs(analysis);
    joiner.has_all_stacks &= analysis->memory.has_stacks && !analysis->memory.distance;
  }
  for (joiner.side = 0; joiner.side < SIDES; joiner.side++) {
    joiner.analysis = sides[joiner.side].analysis;
    for (int section = 0; section < SECTIONS; section++)
      if ((joiner.table = sides[joiner.side].report.tables[section]))
        add_table(&joiner, section);
  }
  sum_unmatched_files(rows);
}

void rows_free(struct rows *rows) {
  dict_free(&rows->all);
  dict_free(&rows->texts);
}
