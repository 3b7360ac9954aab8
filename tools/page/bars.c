/* The page's calls, runs and instants, and the flows between them. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/page/parts.h"
#include "tools/util/message.h"
#include "tools/util/order.h"

/* [track, start, duration, category, name, subject, fields, stack, mark] */
static void put_bar(struct page *page, const struct owners *owners, const struct bar *bar) {
  struct json *json = &page->json;
  json_array(json, NULL);
  json_unsigned(json, NULL, owners->tracks[bar->track] - 1);
  json_signed(json, NULL, bar->start_ns - owners->timeline->analysis->begin_ns);
  json_unsigned(json, NULL, bar->duration_ns);
  json_unsigned(json, NULL, bar->category);
  put_text(page, NULL, bar->name);
  put_text(page, NULL, bar->subject);
  put_text(page, NULL, bar->fields);
  if (bar->stack || bar->mark)
    put_stack(page, NULL, bar->stack);
  if (bar->mark)
    put_text(page, NULL, bar->mark);
  json_end_array(json);
}

/* The longest first, or else the latest: those after them may find no room for their texts. */
static int by_worth(const void *left, const void *right) {
  const struct bar *a = *(const struct bar *const *)left, *b = *(const struct bar *const *)right;
  return ORDER(b->duration_ns, a->duration_ns) ?: ORDER(b->start_ns, a->start_ns) ?: ORDER(a, b);
}

static void put_list(struct page *page, const struct owners *owners, const char *key,
                     const struct bar *bars, uint64_t seen, size_t most) {
  size_t count = 0;
  const struct bar **sorted = must_have(calloc(most, sizeof(void *)));
  for (size_t i = 0; i < seen && i < most; i++)
    if (owners->tracks[bars[i].track])
      sorted[count++] = &bars[i];
  qsort(sorted, count, sizeof(void *), by_worth);
  json_object(&page->json, key);
  json_unsigned(&page->json, "seen", seen);
  json_array(&page->json, "kept");
  for (size_t i = 0; i < count; i++)
    put_bar(page, owners, sorted[i]);
  end_list(page);
  json_end_object(&page->json);
  free(sorted);
}

/* Each is [flow, owner, time, id, whether it is an end of an async run]. */
static void put_points(struct page *page, const struct owners *owners) {
  const struct timeline *timeline = owners->timeline;
  struct json *json = &page->json;
  json_object(json, "points");
  json_unsigned(json, "seen", timeline->points_seen);
  json_array(json, "kept");
  for (size_t i = 0; i < timeline->points_seen && i < TIMELINE_POINTS; i++) {
    const struct point *point = &timeline->points[i];
    json_array(json, NULL);
    json_unsigned(json, NULL, point->flow);
    json_signed(json, NULL, thread_owner(owners, point->at.thread));
    json_signed(json, NULL, point->at.time_ns - timeline->analysis->begin_ns);
    out_format(json_item(json, NULL), "\"%" PRIu64 "\"", point->at.id); /* No double holds it. */
    json_unsigned(json, NULL, point->at.side != SIDE_NONE);
    json_end_array(json);
  }
  end_list(page);
  json_end_object(json);
}

void put_bars(struct page *page, const struct owners *owners) {
  static const char *const kinds[INSTANT_KINDS] = {"instants", "logLines", "warnings"};
  const struct timeline *timeline = owners->timeline;
  json_array(&page->json, "categories");
  for (size_t i = 0; i < CATEGORIES; i++)
    json_text(&page->json, NULL, category_names[i]);
  end_list(page);
  json_unsigned(&page->json, "longestDropped", timeline->longest_dropped_ns);
  page_begin_part(page);
  put_list(page, owners, "spans", timeline->spans, timeline->spans_seen, TIMELINE_SPANS);
  page_begin_part(page);
  for (size_t kind = INSTANT_KINDS; kind--;)
    put_list(page, owners, kinds[kind], timeline->instants[kind], timeline->instants_seen[kind],
             TIMELINE_INSTANTS);
  put_points(page, owners);
}
