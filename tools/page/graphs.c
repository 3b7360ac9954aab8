/* The graphs above the page's timeline: CPU time, the heap, resident sizes and counters. */
#include <math.h>
#include <stdlib.h>

#include "tools/page/parts.h"
#include "tools/util/message.h"

enum { RESIDENT_SIZES_MAX = 3 };

static void begin_graph(struct page *page, const char *name, const char *type) {
  json_object(&page->json, NULL);
  json_text(&page->json, "type", type);
  put_text(page, "name", name);
  json_array(&page->json, "values");
}

static void end_graph(struct page *page) {
  end_list(page);
  json_end_object(&page->json);
}

static void put_series(struct page *page, const struct series *series, const char *type) {
  begin_graph(page, series->name, type);
  double standing = NAN;
  for (size_t i = 0; i < TIMELINE_SLOTS; i++) {
    double value = isnan(series->high[i]) ? standing : series->high[i];
    standing = isnan(series->high[i]) ? standing : series->last[i];
    if (isnan(value))
      json_null(&page->json, NULL);
    else
      json_real(&page->json, NULL, value);
  }
  end_graph(page);
}

static void put_cpu(struct page *page, const struct timeline *timeline) {
  begin_graph(page, "CPU", "cores");
  for (size_t i = 0; i < TIMELINE_SLOTS; i++)
    json_unsigned(&page->json, NULL, timeline->cpu_ns[i]);
  end_graph(page);
}

/* Of the processes that had most. Returns how many have one. */
static size_t put_resident_sizes(struct page *page, struct analysis *analysis) {
  const struct dict *processes = &analysis->processes;
  double *peaks = must_have(calloc(processes->count + 1, sizeof *peaks));
  struct series *series = must_have(malloc(sizeof *series));
  size_t seen = 0;
  for (size_t i = 0; i < processes->count; i++) {
    peaks[i] = (double)resident_series(analysis, processes->records[i], NULL);
    seen += peaks[i] > 0;
  }
  uint32_t *numbers = number_largest(peaks, processes->count, RESIDENT_SIZES_MAX);
  for (size_t i = 0; i < processes->count; i++)
    if (numbers[i] && resident_series(analysis, processes->records[i], series))
      put_series(page, series, "resident");
  free(numbers);
  free(series);
  free(peaks);
  return seen;
}

void put_graphs(struct page *page, const struct timeline *timeline) {
  struct analysis *analysis = timeline->analysis;
  size_t counters = 0;
  DICT_EACH(const struct counter, counter, analysis->counters)
    counters += counter->samples > 0;
  page_begin_part(page);
  json_array(&page->json, "graphs");
  if (analysis->sampled.cpu_ns)
    put_cpu(page, timeline);
  if (analysis->memory.peak_bytes && !analysis->covered.lacks_peak)
    put_series(page, &timeline->heap, "bytes");
  for (size_t i = 0; i < TIMELINE_COUNTERS && timeline->counters[i].name; i++)
    put_series(page, &timeline->counters[i], "real");
  size_t resident_sizes = put_resident_sizes(page, analysis);
  end_list(page);
  json_unsigned(&page->json, "countersSeen", counters);
  json_unsigned(&page->json, "residentSizesSeen", resident_sizes);
}
