/* A set of numbers; see ranges.h. */
#include "libctfread/stream/ranges.h"

#include <search.h>
#include <stdlib.h>

struct run {
  uint64_t from, to;
};

static int compare_touching(const void *left, const void *right) {
  const struct run *a = left, *b = right;
  return (a->from > b->to) - (a->to < b->from);
}

static int compare_sharing(const void *left, const void *right) {
  const struct run *a = left, *b = right;
  return (a->from >= b->to) - (a->to <= b->from);
}

enum overlap ranges_overlap(const struct ranges *set, uint64_t from, uint64_t to) {
  struct run *const *found = tfind(&(struct run){from, to}, &set->tree, compare_sharing);
  if (!found)
    return OVERLAP_NONE;
  return (*found)->from <= from && to <= (*found)->to ? OVERLAP_ALL : OVERLAP_SOME;
}

uint64_t ranges_add(struct ranges *set, uint64_t from, uint64_t to, bool *out_of_memory) {
  if (from >= to)
    return 0;
  struct run joined = {from, to}, *kept = NULL;
  uint64_t had = 0;
  for (struct run **found; (found = tfind(&joined, &set->tree, compare_touching));) {
    free(kept);
    kept = *found;
    tdelete(kept, &set->tree, compare_touching);
    had += kept->to - kept->from;
    joined.from = kept->from < joined.from ? kept->from : joined.from;
    joined.to = kept->to > joined.to ? kept->to : joined.to;
  }
  if (kept || (kept = malloc(sizeof *kept)))
    *kept = joined;
  if (!kept || !tsearch(kept, &set->tree, compare_touching)) {
    free(kept);
    *out_of_memory = true;
  }
  return joined.to - joined.from - had;
}

void ranges_clear(struct ranges *set) {
  tdestroy(set->tree, free);
  set->tree = NULL;
}
