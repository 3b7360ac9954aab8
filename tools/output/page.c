/* The report as one HTML file: the files of page/, with the data as JSON in their midst. Every
 * list has a limit, and every text is a number in one list of texts, so the size is bounded. */
#include <math.h>
#include <stdlib.h>

#include "tools/analysis/flame.h"
#include "tools/output/report.h"
#include "tools/output/words.h"
#include "tools/util/message.h"

/* Made from page/ at build time: what goes before the data, and what after. */
extern const char page_head[], page_tail[];

enum {
  LEADERS = 200, /* Rows of a table, for each measure. */
  WAITERS_MAX = 8,
  FRAMES_MAX = 40,
  TRACKS_MAX = 400,
  RESIDENT_SERIES_MAX = 3,
  FLAME_NODES_MAX = 6000,
  TEXT_MAX = 500,
  ALL_TEXTS_MAX = 3 << 20,
};

struct page {
  struct json json;
  struct output scratch;
  struct analysis *analysis;
  struct dict texts;
  size_t text_bytes;
};

/* Texts */

static void put_bytes(struct page *page, const char *key, const char *text, size_t length) {
  char cut[TEXT_MAX + sizeof "..."];
  if (length > TEXT_MAX) {
    for (length = TEXT_MAX; length && (text[length] & 0xc0) == 0x80;)
      length--;
    memcpy(mempcpy(cut, text, length), "...", sizeof "...");
    text = cut;
    length += strlen("...");
  }
  if (page->text_bytes > ALL_TEXTS_MAX && !dict_find(&page->texts, text, length))
    length = strlen(text = "(left out to keep the page small)");
  bool fresh;
  json_unsigned(&page->json, key, dict_index(dict_get(&page->texts, text, length, 0, &fresh)));
  page->text_bytes += fresh ? length : 0;
}

static void put_text(struct page *page, const char *key, const char *text) {
  if (text)
    put_bytes(page, key, text, strlen(text));
  else
    json_null(&page->json, key);
}

static void put_scratch(struct page *page) {
  put_bytes(page, NULL, page->scratch.buffer, page->scratch.at - page->scratch.buffer);
  page->scratch.at = page->scratch.buffer;
}

static void put_list(struct json *json, const char *key, const char *const *texts, size_t count) {
  json_array(json, key);
  for (size_t i = 0; i < count; i++)
    json_text(json, NULL, texts[i]);
  json_end_array(json);
}

/* Tables. A stack or a list of waiters is [its one line, its whole]. */

static void put_frames(struct page *page, const struct stack *stack) {
  json_array(&page->json, NULL);
  for (size_t i = 0, count = 0; i < stack->depth && count < FRAMES_MAX; i++)
    for (const struct frame *frame = place_frame(stack->places[i]); frame && count++ < FRAMES_MAX;
         frame = frame->outer) {
      out_frame(&page->scratch, frame);
      put_scratch(page);
    }
  json_end_array(&page->json);
}

static void put_table(struct page *page, const char *key, struct table *table, size_t rows);

static void put_cell(struct page *page, const struct column *column, const struct cell *cell) {
  struct json *json = &page->json;
  if (!cell->present) {
    json_null(json, NULL);
  } else if (column->type == CELL_REAL) {
    json_real(json, NULL, cell->real);
  } else if (column->type == CELL_TEXT) {
    put_text(page, NULL, cell->text);
  } else if (column->type < CELL_TEXT) {
    json_unsigned(json, NULL, cell->number);
  } else {
    json_array(json, NULL);
    out_cell(&page->scratch, page->analysis, column, cell);
    put_scratch(page);
    if (column->type == CELL_STACK)
      put_frames(page, cell->stack);
    else
      put_table(page, NULL, cell->table, WAITERS_MAX);
    json_end_array(json);
  }
}

static void put_table(struct page *page, const char *key, struct table *table, size_t rows) {
  static const char *const types[] = {"count", "bytes", "time",  "real",
                                      "id",    "text",  "stack", "table"};
  struct json *json = &page->json;
  json_object(json, key);
  json_unsigned(json, "total", table->total);
  json_array(json, "columns");
  for (const struct column *column = table->columns; column->key; column++)
    if (column->shown) {
      json_array(json, NULL);
      json_text(json, NULL, column->title);
      json_text(json, NULL, types[column->type]);
      json_unsigned(json, NULL,
                    column->type == CELL_STACK && column->shown == IN_PAGE); /* Folded */
      json_end_array(json);
    }
  json_end_array(json);
  json_array(json, "rows");
  for (size_t row = 0; row < table->count && row < rows; row++) {
    json_array(json, NULL);
    for (size_t i = 0; i < table->width; i++)
      if (table->columns[i].shown)
        put_cell(page, &table->columns[i], &table->rows[row][i]);
    json_end_array(json);
  }
  json_end_array(json);
  json_end_object(json);
}

/* Each long list ends its line. */
static void end_list(struct json *json) {
  json_end_array(json);
  json->gap = "\n";
}

static void put_sections(struct page *page, struct report *report) {
  struct json *json = &page->json;
  json_array(json, "sections");
  for (size_t id = 0; id < SECTIONS; id++) {
    struct table *table = report->tables[id];
    if (!table || !table->count)
      continue;
    json_object(json, NULL);
    json_text(json, "name", sections[id].name);
    json_text(json, "title", sections[id].title);
    table_keep_leaders(table, LEADERS);
    put_table(page, "table", table, table->count);
    json_end_object(json);
  }
  end_list(json);
}

/* The timeline */

static int compare_descending(const void *left, const void *right, void *values) {
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  const uint64_t *value = values;
  return value[a] == value[b] ? (a > b) - (a < b) : value[a] < value[b] ? 1 : -1;
}

/* Numbers the `most` largest values above 0 from 1, in their order, and gives the rest 0. */
static uint32_t *number_largest(uint64_t *values, size_t count, size_t most) {
  uint32_t *numbers = must_have(calloc(2 * count + 1, sizeof *numbers)), *ranks = numbers + count;
  for (size_t i = 0; i < count; i++)
    ranks[i] = i;
  qsort_r(ranks, count, sizeof *ranks, compare_descending, values);
  for (size_t i = 0; i < count && i < most; i++)
    numbers[ranks[i]] = values[ranks[i]] > 0;
  for (size_t i = 0, last = 0; i < count; i++)
    numbers[i] = numbers[i] ? ++last : 0;
  return numbers;
}

static void put_track(struct page *page, const struct track *track) {
  const struct process *process = track->thread->process;
  struct json *json = &page->json;
  bool is_main = track->thread->tid == process->pid;
  int64_t first =
      is_main && process->start_ns < track->first_ns ? process->start_ns : track->first_ns;
  int64_t last = is_main && process->end_ns > track->last_ns ? process->end_ns : track->last_ns;
  json_object(json, NULL);
  json_unsigned(json, "process", process->index);
  json_signed(json, "pid", process->pid);
  json_signed(json, "parent", process->parent_pid);
  json_signed(json, "tid", track->thread->tid);
  json_signed(json, "start", first - page->analysis->begin_ns);
  json_signed(json, "end", last - page->analysis->begin_ns);
  json_unsigned(json, "events", track->steps);
  put_text(page, "name", track->thread->name);
  put_text(page, "command", process_command(process));
  json_unsigned(json, "firstSlot", track->first_slot);
  /* One letter a slot: the bits in its number of events, from `a` for none. */
  char letters[TIMELINE_SLOTS + 1] = "";
  for (size_t i = 0; i < track->slot_count; i++) {
    int bits = track->activity[i] ? 32 - __builtin_clz(track->activity[i]) : 0;
    letters[i] = (char)('a' + (bits < 25 ? bits : 25));
  }
  json_text(json, "activity", letters);
  /* And `b` for each slot that has a sample. */
  for (size_t i = 0; i < track->slot_count; i++)
    letters[i] = i < track->sampled_capacity && track->sampled[i] ? 'b' : 'a';
  json_text(json, "sampled", track->sampled ? letters : "");
  json_end_object(json);
}

/* Keeps the busiest, and returns each track's number, to be freed. */
static uint32_t *put_tracks(struct page *page, const struct dict *tracks) {
  uint64_t *steps = must_have(calloc(tracks->count + 1, sizeof *steps));
  for (size_t i = 0; i < tracks->count; i++)
    steps[i] = ((const struct track *)tracks->records[i])->steps;
  uint32_t *numbers = number_largest(steps, tracks->count, TRACKS_MAX);
  json_unsigned(&page->json, "tracksSeen", tracks->count);
  json_array(&page->json, "tracks");
  for (size_t i = 0; i < tracks->count; i++)
    if (numbers[i])
      put_track(page, tracks->records[i]);
  end_list(&page->json);
  free(steps);
  return numbers;
}

/* Each is [track, start, duration, category, name, subject]. */
static void put_intervals(struct page *page, const char *key, const struct interval *intervals,
                          uint64_t seen, size_t most, const uint32_t *track_numbers) {
  struct json *json = &page->json;
  json_unsigned(json, analysis_text(page->analysis, "%sSeen", key), seen);
  json_array(json, key);
  for (size_t i = 0; i < seen && i < most; i++) {
    const struct interval *interval = &intervals[i];
    if (!track_numbers[interval->track])
      continue;
    json_array(json, NULL);
    json_unsigned(json, NULL, track_numbers[interval->track] - 1);
    json_signed(json, NULL, interval->start_ns - page->analysis->begin_ns);
    json_unsigned(json, NULL, interval->duration_ns);
    json_unsigned(json, NULL, interval->category);
    put_text(page, NULL, interval->name);
    put_text(page, NULL, interval->unfinished ? "(unfinished)" : interval->subject);
    json_end_array(json);
  }
  end_list(json);
}

static void put_series(struct page *page, const struct series *series, const char *type) {
  struct json *json = &page->json;
  json_object(json, NULL);
  json_text(json, "type", type);
  put_text(page, "name", series->name);
  json_array(json, "values");
  double standing = NAN;
  for (size_t i = 0; i < TIMELINE_SLOTS; i++) {
    double value = isnan(series->high[i]) ? standing : series->high[i];
    standing = isnan(series->high[i]) ? standing : series->last[i];
    if (isnan(value))
      json_null(json, NULL);
    else
      json_real(json, NULL, value);
  }
  json_end_array(json);
  json_end_object(json);
}

/* Of the processes that had most. */
static void put_resident_sizes(struct page *page) {
  const struct dict *processes = &page->analysis->processes;
  uint64_t *peaks = must_have(calloc(processes->count + 1, sizeof *peaks));
  struct series *series = must_have(malloc(sizeof *series));
  for (size_t i = 0; i < processes->count; i++)
    peaks[i] = resident_series(page->analysis, processes->records[i], NULL);
  uint32_t *numbers = number_largest(peaks, processes->count, RESIDENT_SERIES_MAX);
  for (size_t i = 0; i < processes->count; i++)
    if (numbers[i] && resident_series(page->analysis, processes->records[i], series))
      put_series(page, series, "bytes");
  free(numbers);
  free(series);
  free(peaks);
}

static void put_timeline(struct page *page, const struct timeline *timeline) {
  struct json *json = &page->json;
  json_unsigned(json, "slots", TIMELINE_SLOTS);
  put_list(json, "categories", category_names, CATEGORIES);
  uint32_t *numbers = put_tracks(page, &timeline->tracks);
  put_intervals(page, "spans", timeline->spans, timeline->spans_seen, TIMELINE_SPANS, numbers);
  put_intervals(page, "instants", timeline->instants, timeline->instants_seen, TIMELINE_INSTANTS,
                numbers);
  free(numbers);
  json_array(json, "series");
  if (page->analysis->memory.peak_bytes && !page->analysis->covered.lacks_peak)
    put_series(page, &timeline->heap, "bytes");
  put_resident_sizes(page);
  for (size_t i = 0; i < TIMELINE_COUNTERS && timeline->counters[i].name; i++)
    put_series(page, &timeline->counters[i], "real");
  end_list(json);
}

/* Flame graphs */

/* The heaviest nodes, each [parent or 0, name, total, label], numbered from 1. A parent is never
 * lighter than its child and comes before it, so it is kept whenever the child is. */
static void put_flame(struct page *page, const struct dict *nodes, enum weight weight) {
  uint64_t *totals = must_have(calloc(nodes->count + 1, sizeof *totals)), all = 0;
  for (size_t i = nodes->count; i--;) {
    const struct flame_node *node = nodes->records[i];
    totals[i] += node->self[weight];
    *(node->parent ? &totals[dict_index(node->parent)] : &all) += totals[i];
  }
  uint32_t *numbers = number_largest(totals, nodes->count, FLAME_NODES_MAX);
  struct json *json = &page->json;
  json_object(json, weight_names[weight]);
  json_unsigned(json, "total", all);
  json_array(json, "nodes");
  for (size_t i = 0; i < nodes->count; i++) {
    const struct flame_node *node = nodes->records[i];
    if (!numbers[i])
      continue;
    json_array(json, NULL);
    json_unsigned(json, NULL, node->parent ? numbers[dict_index(node->parent)] : 0);
    put_text(page, NULL, node->name);
    json_unsigned(json, NULL, totals[i]);
    (node->is_function ? out_short_name : out_text)(&page->scratch, node->name);
    put_scratch(page);
    json_end_array(json);
  }
  json_end_array(json);
  json_end_object(json);
  free(numbers);
  free(totals);
}

static void put_flames(struct page *page) {
  struct dict nodes = {0};
  flame_build(&nodes, page->analysis, ~0u);
  json_object(&page->json, "flames");
  for (size_t weight = 0; weight < WEIGHTS; weight++)
    put_flame(page, &nodes, weight);
  json_end_object(&page->json);
  dict_free(&nodes);
}

/* The whole */

static void put_summary(struct page *page, const struct report *report) {
  const struct analysis *analysis = page->analysis;
  struct json *json = &page->json;
  put_text(page, "title", report->title);
  json_coverage(json, analysis);
  json_signed(json, "offset", analysis->begin_ns - analysis->origin_ns);
  json_signed(json, "duration", analysis->end_ns - analysis->begin_ns);
  json_unsigned(json, "processes", report->processes);
  json_unsigned(json, "events", analysis->events);
  json_unsigned(json, "allocations",
                analysis->memory.unseen_in ? 0
                                           : report->heap.allocations); /* 0 hides the totals. */
  json_bool(json, "estimated", analysis->memory.distance);
  json_unless(json, "peak", analysis->covered.lacks_peak, analysis->memory.peak_bytes);
  json_unless(json, "leaked", leak_sum_is_unknown(analysis), report->heap.leaked_bytes);
  json->gap = "\n";
}

/* Inside a script element only `<` can end the data, and JSON has it only in strings. */
static void out_without_markup(struct output *out, const char *at, const char *end) {
  for (const char *bracket; (bracket = memchr(at, '<', end - at)); at = bracket + 1) {
    out_bytes(out, at, bracket - at);
    out_text(out, "\\u003c");
  }
  out_bytes(out, at, end - at);
}

void write_page(struct output *out, struct report *report, const struct timeline *timeline) {
  struct output data;
  struct page page = {.json.out = &data, .analysis = report->analysis};
  out_open_memory(&data);
  out_open_memory(&page.scratch);
  json_object(&page.json, NULL);
  put_summary(&page, report);
  put_sections(&page, report);
  put_timeline(&page, timeline);
  put_flames(&page);
  json_notes(&page.json, report);
  page.json.gap = "\n";
  put_list(&page.json, "texts", (const char *const *)page.texts.records, page.texts.count);
  json_end_object(&page.json);

  out_text(out, page_head);
  out_without_markup(out, data.buffer, data.at);
  out_text(out, page_tail);
  out_close(&data);
  out_close(&page.scratch);
  dict_free(&page.texts);
}
