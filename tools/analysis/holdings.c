/* Where an image's events have gaps, takes what it never freed from the tracer's own listing. */
#include "common/format/environment.h"
#include "tools/analysis/gap.h"
#include "tools/analysis/handlers.h"
#include "tools/analysis/live_sums.h"

void listing_survey(struct coverage *coverage, const struct ctfread_item *item) {
  struct last_listing *listing = &coverage->listing;
  uint64_t number = field_number(item, "listing");
  if (number > listing->number)
    *listing = (struct last_listing){.number = number, .time_ns = item->time_ns};
  if (number < listing->number)
    return;
  listing->seen++;
  if (strcmp(item->name, HOLDINGS_EVENT) != 0)
    return;
  listing->count = field_number(item, "count") + 1;
  listing->has_mappings = ctfread_trace_env(item->trace, ENV_SNAPSHOT);
  listing->lost[HOLDING_SAMPLE] = field_number(item, "samples_lost");
  listing->lost[HOLDING_MAPPING] = field_number(item, "mappings_lost");
}

void listing_conclude(const struct analysis *analysis, struct coverage *coverage) {
  struct last_listing *listing = &coverage->listing;
  if (!listing->count || listing->seen != listing->count ||
      listing->time_ns > analysis->options.end_ns || analysis->options.filtered)
    return;
  for (size_t i = 0; i < coverage->gap_count; i++) {
    unsigned lacks = coverage->gaps[i].lacks;
    listing->gives_leaks[HOLDING_SAMPLE] |= lacks & LACKS_HEAP && coverage->heap_distance;
    listing->gives_leaks[HOLDING_MAPPING] |= lacks & LACKS_MAPPINGS && listing->has_mappings;
  }
}

void on_holding(struct analysis *analysis, struct event *event) {
  const struct ctfread_item *item = event->item;
  const struct coverage *coverage = coverage_of(analysis, item->trace);
  uint64_t kind = field_number(item, "kind");
  if (kind >= HOLDING_KINDS || !coverage->listing.gives_leaks[kind] || !event->image->selected ||
      field_number(item, "listing") != coverage->listing.number ||
      ctfread_time_at(item, field_number(item, "since")) < analysis->options.begin_ns)
    return;
  struct memory *memory = kind == HOLDING_SAMPLE ? &analysis->memory : &analysis->mapped;
  const struct stack *stack =
      symbols_stack_of(analysis->symbols, item->trace, field_number(item, "stack"), 0);
  size_t index = use_index(memory, stack);
  if (kind == HOLDING_SAMPLE)
    add_heap_leak(analysis, event->image, &memory->uses[index], number(event, F_size),
                  coverage->heap_distance);
  else
    add_leak(&memory->uses[index], number(event, F_size), 0);
  memory->has_stacks |= stack != NULL;
  event->image->holds_samples |= kind == HOLDING_SAMPLE;
}
