/* Anonymous mappings: which addresses are mapped, and what each stack mapped and left mapped. */
#include <stdlib.h>
#include <sys/mman.h>

#include "common/base/kernel_numbers.h"
#include "common/base/ranges.h"
#include "tools/analysis/handlers.h"
#include "tools/analysis/live_sums.h"

/* What is left of one call's mapping, or a part of that. */
struct mapping {
  struct address_range range;
  size_t use;
  bool counts;                /* It was made in the window. */
  const struct stream *taker; /* If it is displaced: the one that got its addresses. */
};

static struct address_range pages_of(const struct event *event, uint64_t start, uint64_t size) {
  uint64_t page = event->image->page_size, end = (start + size + page - 1) / page * page;
  return (struct address_range){.start = start, .end = end < start ? start : end};
}

static uint64_t size_of(struct address_range range) {
  return range.end - range.start;
}

static void put(struct address_range **set, struct mapping like, uint64_t start, uint64_t end) {
  if (start >= end)
    return;
  struct mapping *mapping = must_have(malloc(sizeof *mapping));
  *mapping = like;
  mapping->range = (struct address_range){.start = start, .end = end};
  range_set_add(set, &mapping->range);
}

/* Takes the lowest part of `range` out of a set; false if it has none. */
static bool take(struct address_range **set, struct address_range range, struct mapping *part) {
  struct mapping *first = (struct mapping *)range_set_first(*set, range.start, range.end);
  if (!first)
    return false;
  range_set_remove(set, &first->range);
  *part = *first;
  put(set, *first, first->range.start, range.start);
  put(set, *first, range.end, first->range.end);
  part->range.start = range.start > first->range.start ? range.start : first->range.start;
  part->range.end = range.end < first->range.end ? range.end : first->range.end;
  free(first);
  return true;
}

static void forget_displaced(struct image *image, struct address_range range) {
  for (struct mapping part; take(&image->displaced_mappings, range, &part);)
    continue;
}

/* `taker` has got these addresses without asking for them. So what seems to lie there is gone,
 * perhaps by an mremap in another thread that has yet to return. Otherwise it is NULL. */
static void unmap(struct memory *mapped, struct image *image, struct address_range range,
                  const struct stream *taker) {
  for (struct mapping part; take(&image->mappings, range, &part);) {
    add_live(mapped, &mapped->uses[part.use], -size_of(part.range));
    part.taker = taker;
    if (taker) {
      forget_displaced(image, part.range);
      put(&image->displaced_mappings, part, part.range.start, part.range.end);
    }
  }
}

static void map(struct memory *mapped, const struct event *event, struct mapping like,
                struct address_range range) {
  if (event->image->lacks_mappings)
    return;
  put(&event->image->mappings, like, range.start, range.end);
  add_live(mapped, &mapped->uses[like.use], size_of(range));
  if (event->counts)
    note_peak(mapped, event->time_ns);
}

void on_map(struct analysis *analysis, struct event *event) {
  struct memory *mapped = &analysis->mapped;
  struct address_range range = pages_of(event, number(event, F_ptr), number(event, F_size));
  uint64_t flags = number(event, F_flags);
  if (!range.start || !event->image->selected)
    return;
  unmap(mapped, event->image, range, flags & MAP_FIXED ? NULL : event->stream);
  if (!(flags & MAP_ANONYMOUS) && event->counts) {
    analysis->memory.mapped_files++;
    on_descriptor_call(analysis, event);
  }
  if (!(flags & MAP_ANONYMOUS) || number(event, F_for_heap))
    return;
  size_t use = use_index(mapped, symbols_stack(analysis->symbols, event->item));
  map(mapped, event, (struct mapping){.use = use, .counts = event->counts}, range);
  if (event->counts) {
    mapped->uses[use].allocations++;
    mapped->uses[use].bytes += size_of(range);
    analysis->memory.mappings++;
    analysis->memory.mapped_bytes += number(event, F_size);
  }
}

/* A mapping stays its first caller's, and what it grows by counts there too. */
void on_remap(struct analysis *analysis, struct event *event) {
  struct memory *mapped = &analysis->mapped;
  struct image *image = event->image;
  struct address_range old = pages_of(event, number(event, F_in_ptr), number(event, F_in_size));
  struct address_range range = pages_of(event, number(event, F_ptr), number(event, F_size));
  uint64_t flags = number(event, F_flags);
  if (!range.start)
    return;
  const struct mapping *found =
      (struct mapping *)range_set_first(image->displaced_mappings, old.start, old.end);
  bool is_displaced = found && found->taker != event->stream;
  if (!is_displaced)
    found = (struct mapping *)range_set_first(image->mappings, old.start, old.start + 1);
  struct mapping like = found ? *found : (struct mapping){0};
  bool is_known = found;
  if (flags & MREMAP_DONTUNMAP)
    old.end = old.start;
  /* Where a part is displaced, other parts may still lie in the set. */
  uint64_t from = old.start;
  for (struct mapping part; is_displaced && take(&image->displaced_mappings, old, &part);
       from = part.range.end)
    unmap(mapped, image, (struct address_range){.start = from, .end = part.range.start}, NULL);
  unmap(mapped, image, (struct address_range){.start = from, .end = old.end}, NULL);
  unmap(mapped, image, range, flags & MREMAP_FIXED ? NULL : event->stream);
  if (!is_known)
    return;
  bool grows = event->counts && size_of(range) > size_of(old);
  mapped->uses[like.use].bytes += grows ? size_of(range) - size_of(old) : 0;
  map(mapped, event, like, range);
}

/* After a gap, the event that a failure takes back may be one that the trace lacks. */
static void undo_unmap(struct memory *mapped, const struct event *event) {
  struct stream *stream = event->stream;
  for (size_t i = 0; i < stream->unmapped_count && stream->unmapped_ns > stream->scopes_from_ns;
       i++) {
    struct mapping part = stream->unmapped[i];
    if (!range_set_first(event->image->mappings, part.range.start, part.range.end))
      map(mapped, event, part, part.range);
  }
  stream->unmapped_count = 0;
}

void on_unmap(struct analysis *analysis, struct event *event) {
  struct memory *mapped = &analysis->mapped;
  struct stream *stream = event->stream;
  uint64_t start = number(event, F_ptr);
  if (number(event, F_error)) {
    undo_unmap(mapped, event);
    return;
  }
  stream->unmapped_count = 0;
  stream->unmapped_ns = event->time_ns;
  /* 1.0 has no event for a failure, and this is the commonest. */
  if (start % event->image->page_size)
    return;
  struct address_range range = pages_of(event, start, number(event, F_size));
  for (struct mapping part; take(&event->image->mappings, range, &part); stream->unmapped_count++) {
    add_live(mapped, &mapped->uses[part.use], -size_of(part.range));
    GROWN(stream->unmapped, stream->unmapped_capacity, stream->unmapped_count) = part;
  }
}

void mappings_let_go(struct analysis *analysis, struct image *image, bool leaks) {
  struct memory *mapped = &analysis->mapped;
  const struct address_range all = {.end = UINT64_MAX};
  leaks = leaks && image->mappings && coverage_shows_leaks(analysis, image, HOLDING_MAPPING);
  for (struct mapping part; take(&image->mappings, all, &part);) {
    add_live(mapped, &mapped->uses[part.use], -size_of(part.range));
    if (leaks && part.counts)
      add_leak(&mapped->uses[part.use], size_of(part.range), 0);
  }
  forget_displaced(image, all);
}
