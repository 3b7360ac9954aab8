/* Puts a report's page together: what it covers, its totals, and its parts. */
#include "tools/page/report.h"

#include "tools/analysis/blocked.h"
#include "tools/analysis/details.h"
#include "tools/output/report.h"
#include "tools/page/parts.h"
#include "tools/util/order.h"

static void put_summary(struct page *page, const struct report *report) {
  const struct analysis *analysis = report->analysis;
  const struct covered *covered = &analysis->covered;
  struct json *json = &page->json;
  put_text(page, "title", report->title);
  json_coverage(json, analysis);
  json_signed(json, "offset", analysis->begin_ns - analysis->origin_ns);
  json_signed(json, "duration", analysis->end_ns - analysis->begin_ns);
  json_bool(json, "isCut",
            analysis->begin_ns > analysis->origin_ns ||
                analysis->end_ns == analysis->options.end_ns);
  json_unless(json, "wholeFor", covered->whole_since_ns > analysis->end_ns,
              time_between(covered->whole_since_ns, analysis->end_ns));
  json_text(json, "groupedBy", analysis->details ? analysis->details->options.by : NULL);
  json_bool(json, "hangs", blocked_shows_trouble(analysis));
  json_unsigned(json, "processesSeen", report->processes);
  json_unsigned(json, "events", analysis->events);
  /* 0 hides the heap's totals. */
  json_unsigned(json, "allocations", analysis->memory.unseen_in ? 0 : report->heap.allocations);
  json_bool(json, "estimated", analysis->memory.distance);
  json_unless(json, "peak", covered->lacks_peak, analysis->memory.peak_bytes);
  json_unless(json, "leaked", leak_sum_is_unknown(analysis), report->heap.leaked_bytes);
  json->gap = "\n";
}

void write_page(struct output *out, struct report *report, const struct timeline *timeline) {
  struct page page;
  struct owners owners;
  owners_choose(&owners, timeline);
  page_open(&page);
  put_summary(&page, report);
  put_tracks(&page, &owners);
  put_graphs(&page, timeline);
  put_sections(&page, &owners, report);
  put_flames(&page, &owners);
  put_bars(&page, &owners);
  page_end_stacks(&page); /* Their names may add to the notes. */
  json_notes(&page.json, report);
  page_close(&page, out);
  owners_free(&owners);
}
