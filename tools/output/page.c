/* The report as one HTML file: the files of ../page, with the data as JSON in their midst. Every
 * list has a limit, and every text is a number in one list of texts, so the size is bounded. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "tools/output/flame.h"
#include "tools/output/json.h"
#include "tools/output/timeline.h"
#include "tools/output/words.h"
#include "tools/util/message.h"

/* Made from ../page at build time: what goes before the data, and what after. */
extern const char page_head[], page_tail[];

enum {
  LEADERS = 200, /* Rows of a table, for each measure. */
  WAITERS_MAX = 8,
  FRAMES_MAX = 40,
  LANES_MAX = 400,
  FLAME_NODES_MAX = 6000,
  TEXT_MAX = 500,
  ALL_TEXTS_MAX = 3 << 20,
};

struct page {
  struct output json, scratch;
  struct analysis *analysis;
  struct catalog texts;
  size_t text_bytes;
};

/* Texts */

static void put_bytes(struct page *page, const char *text, size_t length) {
  char cut[TEXT_MAX + sizeof "..."];
  if (length > TEXT_MAX) {
    for (length = TEXT_MAX; length && (text[length] & 0xc0) == 0x80;)
      length--;
    memcpy(mempcpy(cut, text, length), "...", sizeof "...");
    text = cut;
    length += strlen("...");
  }
  if (page->text_bytes > ALL_TEXTS_MAX && !catalog_find(&page->texts, text, length))
    length = strlen(text = "(left out to keep the page small)");
  bool fresh;
  out_unsigned(&page->json, catalog_index(catalog_get(&page->texts, text, length, 0, &fresh)));
  page->text_bytes += fresh ? length : 0;
}

static void put_text(struct page *page, const char *text) {
  if (text)
    put_bytes(page, text, strlen(text));
  else
    out_text(&page->json, "null");
}

static void put_scratch(struct page *page) {
  put_bytes(page, page->scratch.buffer, page->scratch.at - page->scratch.buffer);
  page->scratch.at = page->scratch.buffer;
}

static void put_all_texts(struct page *page) {
  out_text(&page->json, "\"texts\":[");
  for (size_t i = 0; i < page->texts.count; i++) {
    json_comma(&page->json, i);
    json_text(&page->json, page->texts.records[i]);
  }
  out_char(&page->json, ']');
}

/* Tables. A stack or a list of waiters is [its one line, its whole]. */

static void put_frames(struct page *page, const struct stack *stack) {
  size_t count = 0;
  out_char(&page->json, '[');
  for (size_t i = 0; i < stack->depth && count < FRAMES_MAX; i++)
    for (const struct frame *frame = place_frame(stack->places[i]); frame && count < FRAMES_MAX;
         frame = frame->outer) {
      json_comma(&page->json, count++);
      out_frame(&page->scratch, frame);
      put_scratch(page);
    }
  out_char(&page->json, ']');
}

static void put_table(struct page *page, struct table *table, size_t rows);

static void put_cell(struct page *page, const struct column *column, const struct cell *cell) {
  struct output *json = &page->json;
  if (!cell->present) {
    out_text(json, "null");
  } else if (column->type == CELL_REAL) {
    json_real(json, cell->real);
  } else if (column->type == CELL_TEXT) {
    put_text(page, cell->text);
  } else if (column->type < CELL_TEXT) {
    out_unsigned(json, cell->number);
  } else {
    out_char(json, '[');
    out_cell(&page->scratch, page->analysis, column, cell);
    put_scratch(page);
    out_char(json, ',');
    if (column->type == CELL_STACK)
      put_frames(page, cell->stack);
    else
      put_table(page, cell->table, WAITERS_MAX);
    out_char(json, ']');
  }
}

static void put_table(struct page *page, struct table *table, size_t rows) {
  static const char *const types[] = {"count", "bytes", "time",  "real",
                                      "id",    "text",  "stack", "table"};
  struct output *json = &page->json;
  out_format(json, "{\"total\":%zu,\"columns\":[", table->total);
  for (size_t i = 0, count = 0; i < table->width; i++)
    if (table->columns[i].shown) {
      json_comma(json, count++);
      const struct column *column = &table->columns[i];
      bool folded = column->type == CELL_STACK && column->shown == IN_PAGE;
      out_format(json, "[\"%s\",\"%s\",%d]", column->title, types[column->type], folded);
    }
  out_text(json, "],\"rows\":[");
  for (size_t row = 0; row < table->count && row < rows; row++) {
    out_text(json, row ? ",[" : "[");
    for (size_t i = 0, count = 0; i < table->width; i++)
      if (table->columns[i].shown) {
        json_comma(json, count++);
        put_cell(page, &table->columns[i], &table->rows[row][i]);
      }
    out_char(json, ']');
  }
  out_text(json, "]}");
}

static void put_sections(struct page *page, struct report *report) {
  out_text(&page->json, "\"sections\":[");
  for (size_t id = 0, count = 0; id < SECTIONS; id++) {
    struct table *table = report->tables[id];
    if (!table || !table->count)
      continue;
    json_comma(&page->json, count++);
    out_format(&page->json, "{\"name\":\"%s\",\"title\":\"%s\",\"table\":", sections[id].name,
               sections[id].title);
    table_keep_leaders(table, LEADERS);
    put_table(page, table, table->count);
    out_char(&page->json, '}');
  }
  out_text(&page->json, "],\n");
}

/* The timeline */

static int compare_descending(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (a < b) - (a > b);
}

/* What a value must reach to be among the `most` largest; at least 1. */
static uint64_t entry_level(const uint64_t *values, size_t count, size_t most) {
  if (count <= most)
    return 1;
  uint64_t *sorted = must_have(calloc(count, sizeof *sorted));
  qsort(memcpy(sorted, values, count * sizeof *sorted), count, sizeof *sorted, compare_descending);
  uint64_t level = sorted[most - 1];
  free(sorted);
  return level ? level : 1;
}

/* Numbers the `most` largest of the values from 1, in their order, and gives the rest 0. */
static uint32_t *number_largest(const uint64_t *values, size_t count, size_t most) {
  uint64_t level = entry_level(values, count, most);
  size_t ties = most;
  for (size_t i = 0; i < count; i++)
    ties -= values[i] > level;
  uint32_t *numbers = must_have(calloc(count + 1, sizeof *numbers)), next = 1;
  for (size_t i = 0; i < count; i++)
    if (values[i] > level || (values[i] == level && ties && ties--))
      numbers[i] = next++;
  return numbers;
}

static void put_lane(struct page *page, const struct lane *lane) {
  const struct process *process = lane->thread->process;
  struct output *json = &page->json;
  bool is_main = lane->thread->tid == process->pid;
  int64_t first =
      is_main && process->start_ns < lane->first_ns ? process->start_ns : lane->first_ns;
  int64_t last = is_main && process->end_ns > lane->last_ns ? process->end_ns : lane->last_ns;
  out_format(json, "{\"process\":%u,\"pid\":%" PRId64 ",\"parent\":%" PRId64 ",\"tid\":%" PRId64,
             process->index, process->pid, process->parent_pid, lane->thread->tid);
  out_format(json, ",\"start\":%" PRId64 ",\"end\":%" PRId64 ",\"events\":%" PRIu64 ",\"name\":",
             first - page->analysis->begin_ns, last - page->analysis->begin_ns, lane->steps);
  put_text(page, lane->thread->name);
  out_text(json, ",\"command\":");
  put_text(page, process_command(process));
  /* One letter a slot: the bits in its number of events, from `a` for none. */
  out_format(json, ",\"firstSlot\":%zu,\"activity\":\"", lane->first_slot);
  for (size_t i = 0; i < lane->slot_count; i++) {
    int bits = lane->activity[i] ? 32 - __builtin_clz(lane->activity[i]) : 0;
    out_char(json, 'a' + (bits < 25 ? bits : 25));
  }
  out_text(json, "\"}");
}

/* Keeps the busiest, and returns each lane's number, to be freed. */
static uint32_t *put_lanes(struct page *page, const struct catalog *lanes) {
  uint64_t *steps = must_have(calloc(lanes->count + 1, sizeof *steps));
  for (size_t i = 0; i < lanes->count; i++)
    steps[i] = ((const struct lane *)lanes->records[i])->steps;
  uint32_t *numbers = number_largest(steps, lanes->count, LANES_MAX);
  out_format(&page->json, "\"lanesSeen\":%zu,\"lanes\":[", lanes->count);
  for (size_t i = 0; i < lanes->count; i++)
    if (numbers[i]) {
      json_comma(&page->json, numbers[i] - 1);
      put_lane(page, lanes->records[i]);
    }
  out_text(&page->json, "],\n");
  free(steps);
  return numbers;
}

/* Each is [lane, start, duration, category, name, subject]. */
static void put_stretches(struct page *page, const char *key, const struct stretch *stretches,
                          uint64_t seen, size_t most, const uint32_t *lane_numbers) {
  struct output *json = &page->json;
  out_format(json, "\"%sSeen\":%" PRIu64 ",\"%s\":[", key, seen, key);
  for (size_t i = 0, count = 0; i < seen && i < most; i++) {
    const struct stretch *stretch = &stretches[i];
    if (!lane_numbers[stretch->lane])
      continue;
    json_comma(json, count++);
    out_format(json, "[%u,%" PRId64 ",%" PRIu64 ",%u,", lane_numbers[stretch->lane] - 1,
               stretch->start_ns - page->analysis->begin_ns, stretch->duration_ns,
               stretch->category);
    put_text(page, stretch->name);
    out_char(json, ',');
    put_text(page, stretch->unfinished ? "(unfinished)" : stretch->subject);
    out_char(json, ']');
  }
  out_text(json, "],\n");
}

static void put_series(struct page *page, const struct series *series, const char *type) {
  struct output *json = &page->json;
  out_format(json, "{\"type\":\"%s\",\"name\":", type);
  put_text(page, series->name);
  out_text(json, ",\"values\":[");
  double standing = NAN;
  for (size_t i = 0; i < TIMELINE_SLOTS; i++) {
    double value = isnan(series->high[i]) ? standing : series->high[i];
    standing = isnan(series->high[i]) ? standing : series->last[i];
    json_comma(json, i);
    if (isnan(value))
      out_text(json, "null");
    else
      json_real(json, value);
  }
  out_text(json, "]}");
}

static void put_timeline(struct page *page, const struct timeline *timeline) {
  struct output *json = &page->json;
  out_format(json, "\"slots\":%d,\"categories\":[", TIMELINE_SLOTS);
  for (size_t i = 0; i < CATEGORIES; i++) {
    json_comma(json, i);
    json_text(json, category_names[i]);
  }
  out_text(json, "],");
  uint32_t *numbers = put_lanes(page, &timeline->lanes);
  put_stretches(page, "spans", timeline->spans, timeline->spans_seen, TIMELINE_SPANS, numbers);
  put_stretches(page, "instants", timeline->instants, timeline->instants_seen, TIMELINE_INSTANTS,
                numbers);
  free(numbers);
  size_t count = 0;
  out_text(json, "\"series\":[");
  if (page->analysis->memory.peak_bytes) {
    put_series(page, &timeline->heap, "bytes");
    count++;
  }
  for (size_t i = 0; i < TIMELINE_COUNTERS && timeline->counters[i].name; i++) {
    json_comma(json, count++);
    put_series(page, &timeline->counters[i], "real");
  }
  out_text(json, "],\n");
}

/* Flame graphs */

/* The heaviest nodes, each [parent or 0, name, total, label], numbered from 1. A parent is never
 * lighter than its child and comes before it, so it is kept whenever the child is. */
static void put_flame(struct page *page, const struct catalog *nodes, enum weight weight) {
  uint64_t *totals = must_have(calloc(nodes->count + 1, sizeof *totals)), all = 0;
  for (size_t i = nodes->count; i--;) {
    const struct flame_node *node = nodes->records[i];
    totals[i] += node->self[weight];
    *(node->parent ? &totals[catalog_index(node->parent)] : &all) += totals[i];
  }
  uint32_t *numbers = number_largest(totals, nodes->count, FLAME_NODES_MAX);
  out_format(&page->json, "\"%s\":{\"total\":%" PRIu64 ",\"nodes\":[", weight_names[weight], all);
  for (size_t i = 0; i < nodes->count; i++) {
    const struct flame_node *node = nodes->records[i];
    if (!numbers[i])
      continue;
    json_comma(&page->json, numbers[i] - 1);
    out_format(&page->json, "[%u,", node->parent ? numbers[catalog_index(node->parent)] : 0);
    put_text(page, node->name);
    out_format(&page->json, ",%" PRIu64 ",", totals[i]);
    if (node->is_function)
      out_short_name(&page->scratch, node->name);
    else
      out_text(&page->scratch, node->name);
    put_scratch(page);
    out_char(&page->json, ']');
  }
  out_text(&page->json, "]}");
  free(numbers);
  free(totals);
}

static void put_flames(struct page *page) {
  struct catalog nodes = {0};
  flame_build(&nodes, page->analysis, ~0u);
  out_text(&page->json, "\"flames\":{");
  for (size_t weight = 0; weight < WEIGHTS; weight++) {
    json_comma(&page->json, weight);
    put_flame(page, &nodes, weight);
  }
  out_text(&page->json, "},\n");
  catalog_free(&nodes);
}

/* The whole */

static void put_summary(struct page *page, const struct report *report) {
  const struct analysis *analysis = page->analysis;
  struct output *json = &page->json;
  out_text(json, "\"title\":");
  put_text(page, report->title);
  out_text(json, ",\"begin\":\"");
  out_time(json, analysis->begin_ns);
  out_format(json, "\",\"offset\":%" PRId64 ",\"duration\":%" PRId64,
             analysis->begin_ns - analysis->origin_ns, analysis->end_ns - analysis->begin_ns);
  out_format(json, ",\"processes\":%zu,\"events\":%" PRIu64 ",\"allocations\":%" PRIu64,
             report->processes, analysis->events, report->heap.allocations);
  out_format(json, ",\"peak\":%" PRIu64 ",\"leaked\":%" PRIu64 ",\n", analysis->memory.peak_bytes,
             report->heap.leaked_bytes);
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
  struct page page = {.analysis = report->analysis};
  out_open_memory(&page.json);
  out_open_memory(&page.scratch);
  out_char(&page.json, '{');
  put_summary(&page, report);
  put_sections(&page, report);
  put_timeline(&page, timeline);
  put_flames(&page);
  json_notes(&page.json, report);
  out_text(&page.json, ",\n");
  put_all_texts(&page);
  out_char(&page.json, '}');

  out_text(out, page_head);
  out_without_markup(out, page.json.buffer, page.json.at);
  out_text(out, page_tail);
  out_close(&page.json);
  out_close(&page.scratch);
  catalog_free(&page.texts);
}
