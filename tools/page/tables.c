/* The page's tables: their leading rows, whose each row is, and how their figures break down. */
#include "common/base/values.h"
#include "tools/analysis/details.h"
#include "tools/output/words.h"
#include "tools/page/accounts.h"
#include "tools/page/parts.h"

enum {
  LEADERS = 1000,             /* Rows of a table, for each measure. */
  INNER_ROWS_MAX = 500,       /* Of a table within a row. */
  ALL_INNER_ROWS_MAX = 20000, /* After so many in a section, such a table has only a few. */
  FEW_INNER_ROWS = 3,
  CALLERS_MAX = 100000, /* In all rows of a section. */
};

/* What the rows are tagged with. */
enum tag { TAG_OTHER, TAG_PROCESS, TAG_THREAD, TAG_CALL, TAG_WAITER };

/* clang-format off */
#define WAIT_PLAN {.inner_tag = TAG_WAITER, BREAKDOWN_WAITS, {                                     \
    {"wait_ns", AMOUNT_TIME, COUNTS_WITHIN}, {"waits", AMOUNT_COUNT, COUNTS_IF_TOUCHED},           \
    {"max_ns", AMOUNT_LONGEST, COUNTS_LONGEST}}}

/* How a section follows the selection: by its rows' owners, by a breakdown, or else not at all. */
static const struct plan {
  enum tag tag, inner_tag;
  enum breakdown_id id;
  struct measure measures[8];
} plans[SECTIONS] = {
  [SECTION_DEADLOCKS] = {TAG_PROCESS, .inner_tag = TAG_CALL},
  [SECTION_BLOCKED] = {.tag = TAG_CALL},
  [SECTION_PROCESSES] = {.tag = TAG_PROCESS},
  [SECTION_THREADS] = {.tag = TAG_THREAD},
  [SECTION_DESCRIPTORS] = {.tag = TAG_PROCESS},
  [SECTION_SLOWEST] = {.tag = TAG_THREAD},
  [SECTION_FILES] = {.id = BREAKDOWN_FILES, {
    {"time_ns", AMOUNT_TIME, COUNTS_WITHIN}, {"calls", AMOUNT_COUNT, COUNTS_AT_END},
    {"opens", AMOUNT_OPENS, COUNTS_AT_END}, {"bytes_read", AMOUNT_BYTES, COUNTS_AT_END},
    {"bytes_written", AMOUNT_WRITTEN, COUNTS_AT_END}, {"errors", AMOUNT_ERRORS, COUNTS_AT_END},
    {"max_ns", AMOUNT_LONGEST, COUNTS_LONGEST}}},
  [SECTION_FAILURES] = {.id = BREAKDOWN_FAILURES, {{"count", AMOUNT_COUNT, COUNTS_AT_END}}},
  [SECTION_MEMORY] = {.id = BREAKDOWN_HEAP, {
    {"bytes", AMOUNT_BYTES, COUNTS_AT_END}, {"allocations", AMOUNT_COUNT, COUNTS_AT_END}}},
  [SECTION_LEAKS] = {.id = BREAKDOWN_LEAKS, {
    {"leaked_bytes", AMOUNT_BYTES, COUNTS_AT_END}, {"leaked", AMOUNT_COUNT, COUNTS_AT_END}}},
  [SECTION_LOCKS] = WAIT_PLAN,
  [SECTION_IDLE] = WAIT_PLAN,
  [SECTION_SCOPES] = {.id = BREAKDOWN_SCOPES, {
    {"total_ns", AMOUNT_TIME, COUNTS_WITHIN}, {"self_ns", AMOUNT_SELF, COUNTS_WITHIN},
    {"count", AMOUNT_COUNT, COUNTS_IF_TOUCHED}, {"max_ns", AMOUNT_LONGEST, COUNTS_LONGEST}}},
  [SECTION_LOGS] = {.id = BREAKDOWN_LOGS, {{"count", AMOUNT_COUNT, COUNTS_AT_END}}},
  [SECTION_EVENTS] = {.id = BREAKDOWN_EVENTS, {
    {"count", AMOUNT_COUNT, COUNTS_AT_END}, {"time_ns", AMOUNT_TIME, COUNTS_WITHIN},
    {"errors", AMOUNT_ERRORS, COUNTS_AT_END}}},
};
/* clang-format on */

/* One section on its way to the page. Its rows are numbered from 0, and then its inner rows. */
struct sheet {
  struct page *page;
  const struct owners *owners;
  struct analysis *analysis;
  enum section_id id;
  size_t row_count, inner_count;
  bool has_columns[2]; /* They have been written: its own, and those of its inner tables. */
  struct map numbers;  /* By tag. */
  struct dict sites;   /* By site_key, in the memory's sections: the number. */
};

/* Rows */

static bool is_on_page(const struct column *column) {
  return column->shown || span_is(span_of(column->key), "function|threads");
}

/* Whether it is only for the details of a row. */
static bool is_folded(const struct column *column) {
  return column->shown == IN_JSON_ONLY || (column->type == CELL_STACK && column->shown == IN_PAGE);
}

static int64_t row_owner(const struct owners *owners, enum tag tag, const void *tagged) {
  if (tag == TAG_PROCESS)
    return process_owner(owners, tagged);
  const struct thread *thread = tag == TAG_CALL     ? ((const struct open_call *)tagged)->thread
                                : tag == TAG_WAITER ? ((const struct waiter *)tagged)->thread
                                                    : tagged;
  return thread ? thread_owner(owners, thread) : OWNER_ANYONE;
}

static void put_table(struct sheet *sheet, const char *key, const struct table *table, size_t rows,
                      enum tag tag);

static void put_inner_table(struct sheet *sheet, const struct table *table) {
  size_t rows = sheet->inner_count < ALL_INNER_ROWS_MAX ? INNER_ROWS_MAX : FEW_INNER_ROWS;
  rows = rows < table->count ? rows : table->count;
  sheet->inner_count += rows;
  put_table(sheet, NULL, table, rows, plans[sheet->id].inner_tag);
}

/* A stack or a table is [its one line, its whole]. */
static void put_cell(struct sheet *sheet, const struct column *column, const struct cell *cell) {
  struct page *page = sheet->page;
  if (!cell->present) {
    json_null(&page->json, NULL);
  } else if (column->type == CELL_REAL) {
    json_real(&page->json, NULL, cell->real);
  } else if (column->type == CELL_TEXT) {
    put_text(page, NULL, cell->text);
  } else if (column->type < CELL_TEXT) {
    json_unsigned(&page->json, NULL, cell->number);
  } else {
    json_array(&page->json, NULL);
    if (!is_folded(column))
      out_cell(&page->scratch, sheet->analysis, column, cell);
    put_scratch(page, NULL);
    if (column->type == CELL_STACK)
      put_stack(page, NULL, cell->stack);
    else
      put_inner_table(sheet, cell->table);
    json_end_array(&page->json);
  }
}

static void put_columns(struct json *json, const struct column *columns) {
  json_array(json, "columns");
  for (const struct column *column = columns; column->key; column++)
    if (is_on_page(column)) {
      json_array(json, NULL);
      json_text(json, NULL, column->key);
      json_text(json, NULL, column->title);
      json_text(json, NULL, cell_type_names[column->type]);
      json_unsigned(json, NULL, is_folded(column));
      json_end_array(json);
    }
  json_end_array(json);
}

static void put_table(struct sheet *sheet, const char *key, const struct table *table, size_t rows,
                      enum tag tag) {
  struct json *json = &sheet->page->json;
  json_object(json, key);
  json_unsigned(json, "total", table->total);
  json_unsigned(json, "first", sheet->row_count);
  for (size_t row = 0; row < rows; row++, sheet->row_count++)
    if (row_tag(table, row))
      map_put(&sheet->numbers, (uintptr_t)row_tag(table, row))->value = sheet->row_count;
  if (tag) {
    json_array(json, "owners");
    for (size_t row = 0; row < rows; row++)
      json_signed(json, NULL, row_owner(sheet->owners, tag, row_tag(table, row)));
    json_end_array(json);
  }
  /* Inner tables of one section have the same columns. */
  if (!sheet->has_columns[!key])
    put_columns(json, table->columns);
  sheet->has_columns[!key] = true;
  json_array(json, "rows");
  for (size_t row = 0; row < rows; row++) {
    json_array(json, NULL);
    for (size_t i = 0; i < table->width; i++)
      if (is_on_page(&table->columns[i]))
        put_cell(sheet, &table->columns[i], &table->rows[row][i]);
    json_end_array(json);
  }
  json_end_array(json);
  json_end_object(json);
}

/* Breakdowns */

static bool has_sites(const struct sheet *sheet) {
  return sheet->id == SECTION_MEMORY || sheet->id == SECTION_LEAKS;
}

static void number_sites(struct sheet *sheet, const struct table *table) {
  for (size_t row = 0; row < table->count; row++) {
    struct site_key key = site_key(sheet->analysis, table->rows[row][table->width - 1].stack);
    *(int64_t *)dict_get(&sheet->sites, &key, sizeof key, sizeof(int64_t), NULL) = row;
  }
}

/* The number of the row that a subject of the section's breakdown counts for. */
static int64_t row_of(const struct sheet *sheet, const void *subject) {
  if (has_sites(sheet)) {
    struct site_key key = site_key(sheet->analysis, subject);
    const int64_t *number = dict_find(&sheet->sites, &key, sizeof key);
    return number ? *number : SUBJECT_LEFT_OUT;
  }
  const struct map_entry *found = map_find(&sheet->numbers, (uintptr_t)subject);
  if (!found && plans[sheet->id].id == BREAKDOWN_WAITS)
    found = map_find(&sheet->numbers, (uintptr_t)((const struct waiter *)subject)->lock);
  return found ? (int64_t)found->value : SUBJECT_LEFT_OUT;
}

static void put_breakdown(struct sheet *sheet) {
  const struct plan *plan = &plans[sheet->id];
  struct breakdown accounts = {0};
  DICT_EACH(const struct account, account, sheet->analysis->breakdowns[plan->id].accounts) {
    const struct waiter *waiter = account->subject;
    const struct scope *scope = account->subject;
    if (plan->id == BREAKDOWN_WAITS && waiter->lock->idle != (sheet->id == SECTION_IDLE))
      continue;
    int64_t row = row_of(sheet, account->subject),
            owner = account_owner(sheet->owners, plan->id, account);
    uint64_t owed_ns = 0; /* A function's calls within its own calls add nothing to its total. */
    for (size_t i = account->count; i--;) {
      struct entry entry = account->entries[i];
      if (plan->id == BREAKDOWN_SCOPES && !scope->overlaps)
        owed_ns += entry.amounts[AMOUNT_RECURSIVE];
      uint64_t paid_ns =
          owed_ns < entry.amounts[AMOUNT_TIME] ? owed_ns : entry.amounts[AMOUNT_TIME];
      entry.amounts[AMOUNT_TIME] -= paid_ns;
      owed_ns -= paid_ns;
      accounts_add(&accounts, row, owner, &entry);
    }
  }
  put_accounts(sheet->page, "breakdown", &accounts, plan->measures, sheet->analysis->begin_ns);
}

static void put_callers_in(struct sheet *sheet, const struct stack *stack, struct dict *seen) {
  int64_t row = row_of(sheet, stack);
  STACK_EACH(frame, stack) {
    const uint64_t key[] = {row, (uintptr_t)frame->function};
    bool fresh = false;
    if (frame->function && row != SUBJECT_LEFT_OUT && seen->count <= CALLERS_MAX)
      dict_get(seen, key, sizeof key, 0, &fresh);
    if (fresh) {
      json_signed(&sheet->page->json, NULL, row);
      put_text(sheet->page, NULL, frame->function);
    }
  }
}

/* A site's row has only its heaviest stack. These pairs of a row and a function are of them all. */
static void put_callers(struct sheet *sheet) {
  struct dict seen = {0};
  json_array(&sheet->page->json, "callers");
  DICT_EACH(const struct account, account,
            sheet->analysis->breakdowns[plans[sheet->id].id].accounts)
    if (account->subject)
      put_callers_in(sheet, account->subject, &seen);
  end_list(sheet->page);
  json_bool(&sheet->page->json, "lacksCallers", seen.count > CALLERS_MAX);
  dict_free(&seen);
}

static void put_section(struct sheet *sheet, struct table *table) {
  struct json *json = &sheet->page->json;
  const struct details *details = sheet->analysis->details;
  bool has_groups = sheet->id == SECTION_SCOPES && details && details->options.by;
  json_object(json, NULL);
  json_text(json, "name", sections[sheet->id].name);
  json_text(json, "title", sections[sheet->id].title);
  table_keep_leaders(table, LEADERS);
  put_table(sheet, "table", table, table->count, plans[sheet->id].tag);
  if (has_sites(sheet)) {
    number_sites(sheet, table);
    put_callers(sheet);
  }
  if (plans[sheet->id].measures->key && !has_groups)
    put_breakdown(sheet);
  json_end_object(json);
  json->gap = "\n";
}

void put_sections(struct page *page, const struct owners *owners, struct report *report) {
  json_array(&page->json, "sections");
  for (size_t id = 0; id < SECTIONS; id++) {
    struct sheet sheet = {page, owners, report->analysis, .id = id};
    page_begin_part(page);
    if (report->tables[id] && report->tables[id]->count)
      put_section(&sheet, report->tables[id]);
    map_free(&sheet.numbers);
    dict_free(&sheet.sites);
  }
  end_list(page);
}
